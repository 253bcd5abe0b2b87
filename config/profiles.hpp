#pragma once

#include "usher/config/configuration.hpp"
#include "usher/plugins/framework/profile.hpp"
#include "usher/plugins/framework/registry.hpp"

namespace usher::config {

/// The default plugins with a profile's multiPoint choices laid over them. A default that is enabled again
/// keeps its position and takes the new weight; one that is disabled and enabled moves to the end.
std::vector<plugin_choice> merge_multi_point(const plugins::registry& known, const point_choices& choices);

/// Makes every profile's plugins. Throws an input_error that names the file and the field.
plugins::profiles_ptr build_profiles(const configuration& config, const plugins::registry& known,
                                     const plugins::features& enabled);

} // namespace usher::config
