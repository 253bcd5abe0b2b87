#pragma once

#include "usher/plugins/framework/registry.hpp"

namespace usher::plugins {

registry built_in_plugins(const features& enabled);

/// Throws an input_error if a name is taken or malformed.
void add_plugins(registry& known, const registry& more);

} // namespace usher::plugins
