#pragma once

#include "usher/plugins/framework/registry.hpp"

namespace usher::plugins {

registry built_in_plugins(const features& enabled);

} // namespace usher::plugins
