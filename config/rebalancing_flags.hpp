#pragma once

#include "usher/config/configuration.hpp"

namespace usher::config {

/// What flags say of the args of Rebalancing. The file has the say on the rest.
struct rebalancing_flags {
  std::vector<std::string> goals;
  bool moves_jobs = false;
  std::optional<int> hot_percent;
};

/// Lays them over the args in each profile that enables the plugin. If none does, it is enabled in all. With
/// no goal in the file or the flags, it gets every goal.
void apply_flags(const rebalancing_flags& given, configuration& config);

} // namespace usher::config
