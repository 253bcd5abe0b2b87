#pragma once

#include "usher/explain/simulation/verdict.hpp"

namespace usher::explain {

/// How many more replicas fit, once all else has been placed. They preempt nobody.
struct headroom {
  static constexpr std::size_t most_replicas = 1'000'000;

  std::string subject;
  std::size_t replicas = 0;
  std::string message; ///< Why the next one does not. Empty if the count stopped at the limit.
  std::map<std::string, std::size_t> by_node;
};

struct replica_source {
  std::string name;
  std::function<model::new_pod(std::size_t number)> make; ///< From 1.
};

/// Adds replicas in ever larger batches, until one stays pending or is refused. No pod may be pending before.
headroom count_headroom(const replica_source& source, model::cluster_state& cluster,
                        model::scheduler_link& scheduler, const pending_message& message_of);

/// Such as `12 more replicas of Deployment default/web fit, on 3 nodes.`
std::string to_text(const headroom& found);

} // namespace usher::explain
