#pragma once

#include "usher/cli/flag.hpp"
#include "usher/cli/options.hpp"

namespace usher::cli {

/// The flags that `explain` and `simulate` do not take. They write to `result`.
std::vector<flag_group> scheduler_flags(options& result);

} // namespace usher::cli
