#pragma once

#include "usher/plugins/framework/registry.hpp"

namespace usher::cli {

/// The whole program, which takes over the process's signals. `arguments` lack the program's name.
/// `more_plugins` follow the built-in ones. Returns the exit status.
int run(const std::vector<std::string>& arguments, plugins::registry more_plugins = {});

} // namespace usher::cli
