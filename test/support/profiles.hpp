#pragma once

#include "usher/config/configuration.hpp"
#include "usher/plugins/framework/registry.hpp"
#include "usher/plugins/runtime/profile.hpp"
#include "usher/test/support/scripted_plugin.hpp"

namespace usher::test {

/// `fields` are those of a KubeSchedulerConfiguration, without its apiVersion and kind.
config::configuration configuration_of(std::string_view fields);

/// One profile with these fields, such as `pluginConfig: […]`. The plugins of `extra` are enabled by default,
/// just before DefaultBinder.
plugins::profiles_ptr profile_of(std::string_view fields = {}, const plugins::registry& extra = {},
                                 const plugins::features& enabled = {});

plugins::registry registry_of(const std::vector<script>& scripts);

/// The default profile, and these.
inline plugins::profiles_ptr profile_with(const std::vector<script>& scripts) {
  return profile_of({}, registry_of(scripts));
}

} // namespace usher::test
