#pragma once

#include "usher/plugins/runtime/profile.hpp"

/// Which of the room that is promised to nominees and placeholders a pod has to leave alone.
namespace usher::plugins {

/// A pod makes way for one of its own priority or higher, or as the profile's preemption policy says. It may
/// use a reservation of its own, or of its group. It may also use that of a waiting gang if it would be that
/// gang's victim, or if its deadline ends it before the gang can start.
bool makes_way(const profile& profile, const model::pod& pod, const model::pod& waiting,
               const node_table& cluster);

/// For `attempt::exceptions`, by which the shards follow that rule.
std::vector<std::string> exceptions_for(const profile& profile, const model::pod& pod,
                                        const node_table& cluster);

} // namespace usher::plugins
