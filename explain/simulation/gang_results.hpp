#pragma once

#include "usher/explain/state/cluster_state.hpp"
#include "usher/plugins/runtime/profile.hpp"

namespace usher::explain {

/// What a simulation has done for a pod group that had pending members, or has lost some.
struct gang_result {
  std::string name;
  std::size_t minimum = 0;
  std::size_t placed = 0; ///< With the members that were bound before, less those that have been preempted.
  std::size_t pending = 0;
  model::label domain; ///< Of its placed members, if it has a topology key.
};

/// By name, and only for the groups that their profiles treat as gangs.
std::vector<gang_result> gang_results(const plugins::profile_set& profiles,
                                      const model::cluster_state& cluster);

/// Of the group that the pod names. It is 0 without one.
std::size_t gang_minimum(const model::pod& member, const model::cluster_state& cluster);

} // namespace usher::explain
