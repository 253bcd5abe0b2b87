#pragma once

#include "usher/config/configuration.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/plugins/framework/registry.hpp"
#include "usher/plugins/runtime/profile.hpp"

namespace usher::config {

/// The default plugins with a profile's multiPoint choices laid over them. A default that is enabled again
/// keeps its position and takes the new weight; one that is disabled and enabled moves to the end.
std::vector<plugin_choice> merge_multi_point(const plugins::registry& known, const point_choices& choices);

/// What a process gives to its profiles.
struct profile_services {
  model::logger log;
  /// Called once for each extender. It may throw an input_error. Workers have no need of it.
  std::function<plugins::extender_client(const plugins::extender_config&)> connect;
};

/// Makes every profile's plugins. Throws an input_error that names the file and the field.
plugins::profiles_ptr build_profiles(const configuration& config, const plugins::registry& known,
                                     const plugins::features& enabled, const profile_services& given = {});

/// The plugins that a program has.
using registry_source = std::function<plugins::registry(const plugins::features&)>;

/// Makes the profiles whose `serialized` this is, in another process of the same release. Throws an
/// input_error unless both programs have the same plugins.
plugins::profiles_ptr deserialize_profiles(std::string_view bytes, const registry_source& own_plugins,
                                           const model::logger& log = {});

} // namespace usher::config
