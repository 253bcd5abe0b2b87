#pragma once

#include "usher/scheduling/engine/engine.hpp"
#include "usher/scheduling/engine/rounds.hpp"

namespace usher::scheduling {

/// The engine on the calling thread, with one shard and no actor. It gives the plain loop's outcome, sooner.
class inline_engine {
public:
  /// Its shard starts as a copy of `cluster`, which has to outlive it.
  inline_engine(plugins::profiles_ptr profiles, const plugins::node_table& cluster);
  inline_engine(const inline_engine&) = delete;
  inline_engine& operator=(const inline_engine&) = delete;

  /// It has to be told of each change that the cluster has had since.
  void follow(const plugins::change& what);
  plugins::outcome decide(const plugins::attempt_ptr& attempt);

private:
  shard_reply send(const shard_request& request);

  plugins::profiles_ptr profiles_;
  const plugins::node_table* cluster_;
  shard_pool pool_{1};
  rounds rounds_{pool_};
  engine shard_;
};

} // namespace usher::scheduling
