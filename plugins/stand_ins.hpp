#pragma once

#include "usher/plugins/framework/profile.hpp"
#include "usher/plugins/framework/registry.hpp"

namespace usher::plugins {

/// The registration for a plugin of kube-scheduler that usher does not have. A profile may name and configure
/// it. It keeps a pod pending, and says why, if the real plugin could reject the pod; it scores nothing.
registration stand_in_for(std::string_view name, std::optional<std::int32_t> default_weight);

/// The names of the stand-ins that a profile uses.
std::vector<std::string> stand_ins_of(const profile& rules);

} // namespace usher::plugins
