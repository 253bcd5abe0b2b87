#include "usher/plugins/framework/features.hpp"

namespace usher::plugins {

model::kind_list with_taint_rules(model::kind_list kinds, const features& enabled) {
  if (!enabled.devices.taint_rules)
    return kinds;
  auto& names = kinds.emplace_back(model::declare(model::resource::device_taint_rules)).names;
  if (enabled.devices.taint_rules_are_alpha)
    names.api_version = names.older_api_version;
  return kinds;
}

} // namespace usher::plugins
