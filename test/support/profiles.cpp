#include "usher/test/support/profiles.hpp"

#include "usher/config/profiles.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/builders.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::test {

config::configuration configuration_of(std::string_view fields) {
  const document text{
    fmt::format("{{apiVersion: {}, kind: KubeSchedulerConfiguration, {}}}", config::api_version, fields)};
  return config::decode_configuration(text.root());
}

plugins::profiles_ptr profile_of(std::string_view fields, const plugins::registry& extra,
                                 const plugins::features& enabled) {
  auto known = plugins::built_in_plugins(enabled);
  known.insert(std::ranges::find(known, "DefaultBinder", &plugins::registration::name), extra.begin(),
               extra.end());
  return build_profiles(configuration_of(fmt::format("profiles: [{{{}}}]", fields)), known, enabled);
}

plugins::registry registry_of(const std::vector<script>& scripts) {
  plugins::registry known;
  for (const auto& steps : scripts)
    known.push_back(
      {.name = steps.name,
       .make = [steps](const model::field&, const plugins::features&) { return plugin_of(steps); },
       .default_weight = steps.weight,
       .is_trusted = steps.is_trusted});
  return known;
}

} // namespace usher::test
