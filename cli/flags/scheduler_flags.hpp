#pragma once

#include "usher/cli/flags/flag.hpp"
#include "usher/cli/flags/options.hpp"

namespace usher::cli {

// The flags of each command, beyond those that all share. They write to `result`.
std::vector<flag_group> scheduler_flags(options& result);
std::vector<flag_group> worker_flags(options& result);
std::vector<flag_group> simulation_flags(options& result);

} // namespace usher::cli
