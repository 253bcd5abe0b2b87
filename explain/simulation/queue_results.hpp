#pragma once

#include "usher/explain/state/cluster_state.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::explain {

/// Each queue as a simulation has left it. Empty if no pod is in one.
std::vector<plugins::tenant_report> queue_results(const plugins::profile_set& profiles,
                                                  const model::cluster_state& cluster);

} // namespace usher::explain
