#pragma once

#include "usher/config/configuration.hpp"

namespace usher::config {

/// For a plugin of Trimaran, Koordinator or Crane that goes by measured load: what to write in the profile
/// instead, with the args that it has there translated. Nothing for any other name.
std::optional<std::string> advice_on_load_plugin(std::string_view name, const profile_config& profile);

} // namespace usher::config
