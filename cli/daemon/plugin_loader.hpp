#pragma once

#include "usher/plugins/framework/registry.hpp"

namespace usher::cli {

/// The plugins of a file that ends with USHER_PLUGINS. It stays loaded. Throws an input_error.
plugins::registry load_plugins(const std::string& path);

} // namespace usher::cli
