#pragma once

#include "usher/config/configuration.hpp"
#include "usher/plugins/framework/registry.hpp"

namespace usher::config {

/// The configuration as YAML, with every default filled in. Reading it back gives the same scheduler, and
/// kube-scheduler reads it too.
std::string format_configuration(const configuration& config, const plugins::registry& known);

} // namespace usher::config
