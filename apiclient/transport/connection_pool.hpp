#pragma once

#include "usher/apiclient/auth/credentials.hpp"
#include "usher/apiclient/transport/event_loop.hpp"

#include <deque>
#include <utility>

namespace usher::apiclient {

struct pooled_connection {
  std::shared_ptr<connection> line; ///< May be null.
  model::instant made_at;
  unsigned epoch = 0;

  void close() {
    if (line)
      std::exchange(line, nullptr)->close();
  }
};

/// Makes a client's connections, keeps those that are idle, and says which may be used again.
class connection_pool {
public:
  /// A balancer may forget a quiet connection without telling either end. A watch is quiet for as long.
  static constexpr model::duration longest_idle = std::chrono::seconds{25};
  /// A balancer leaves the connections to a server that it has given up on, so none is kept for ever.
  static constexpr model::duration greatest_age = std::chrono::minutes{5};

  connection_pool(event_loop& loop, std::shared_ptr<const endpoint> server, const credentials& identity)
    : loop_(&loop), server_(std::move(server)), credentials_(&identity) {}

  pooled_connection make();
  /// An idle one if there is any.
  pooled_connection take();
  void give_back(pooled_connection used);
  bool is_fit(const pooled_connection& used) const;

  /// No connection made so far is fit from now on.
  void retire_all();
  /// Closes those that have been idle for too long, and returns when to call again.
  model::instant prune();

private:
  struct idle_connection {
    pooled_connection kept;
    model::instant since;
  };

  event_loop* loop_;
  std::shared_ptr<const endpoint> server_;
  const credentials* credentials_;
  std::deque<idle_connection> idle_; ///< The most recently used is last.
  unsigned epoch_ = 0;
};

} // namespace usher::apiclient
