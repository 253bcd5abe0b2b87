#pragma once

#include "usher/plugins/devices/search_clock.hpp"

#include <span>
#include <vector>

namespace usher::plugins {

struct device_need {
  std::size_t count = 0;
  std::vector<std::size_t> candidates; ///< Numbers of devices.
};

/// Whether each need can have its count of candidates, with no device serving twice.
bool can_meet_all(std::span<const device_need> needs, std::size_t devices, search_clock& clock);

} // namespace usher::plugins
