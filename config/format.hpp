#pragma once

#include "usher/config/configuration.hpp"
#include "usher/config/versions.hpp"
#include "usher/plugins/framework/registry.hpp"

namespace usher::config {

/// The configuration as YAML, with every default filled in. Reading it back gives the same scheduler, and
/// kube-scheduler reads it too.
std::string format_configuration(const configuration& config, const plugins::registry& known);

/// The same as the JSON of /configz. Before 1.36 that has the names of kube-scheduler's internal fields.
std::string format_for_configz(const configuration& config, const plugins::registry& known,
                               kube_version version);

} // namespace usher::config
