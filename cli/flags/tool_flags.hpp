#pragma once

#include "usher/cli/flags/flag.hpp"
#include "usher/cli/flags/options.hpp"

/// The flags of explain, simulate and snapshot. They write to `result`.
namespace usher::cli {

std::vector<flag_group> explain_flags(options& result);
std::vector<flag_group> simulate_flags(options& result);
std::vector<flag_group> rebalance_flags(options& result);
std::vector<flag_group> snapshot_flags(options& result);

/// For `--goal`, and a scheduler's `--rebalance`.
flag::handler into_goals(options& result);

} // namespace usher::cli
