#pragma once

#include "usher/actors/shard/engine.hpp"

namespace usher::actors {

/// Says where a node stands among those that fit a pod. It keeps an engine of its own, as the plain loop
/// would fall behind kube-scheduler on a large cluster.
class ranker {
public:
  struct standing {
    std::uint64_t rank = 1; ///< One more than the number of nodes that score higher.
    std::uint64_t feasible = 0;
    std::int64_t points_behind = 0;
    std::string best;
  };

  /// It starts with what `cluster` has, and has to `follow` each change to that.
  ranker(plugins::profiles_ptr profiles, const plugins::node_table& cluster);

  void follow(const plugins::change& what);
  /// Nothing if the node does not fit, or a plugin fails.
  std::optional<standing> rank(const model::pod_ptr& pod, const std::string& node,
                               const plugins::node_table& cluster);

private:
  plugins::profiles_ptr profiles_;
  engine engine_;
};

} // namespace usher::actors
