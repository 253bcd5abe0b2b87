#pragma once

#include "usher/plugins/framework/attempt.hpp"
#include "usher/plugins/runtime/profile.hpp"

/// Devices as something to preempt for. Kubernetes' claim controller deallocates a claim once the last pod
/// that it is reserved for has gone.
namespace usher::plugins {

/// Whether DynamicResources lets this attempt's pod have the devices of its victims.
bool preempts_for_devices(const profile& profile, const attempt& attempt);

/// The allocated claims that are reserved for the pod. `cluster` has to have the claims, here and below.
std::vector<model::object_ptr> claims_held_by(const model::pod& pod, const node_table& cluster);

/// The node's local objects as they are once these pods have gone. Null if no device comes free.
local_objects_ptr with_devices_freed(const node_info& node, std::span<const model::pod* const> leaving,
                                     const node_table& cluster);

/// The claims that have devices of this node alone, and whose pods have left it. They are about to be
/// deallocated.
std::vector<model::object_ptr> abandoned_claims(const node_info& node, const node_table& cluster);

} // namespace usher::plugins
