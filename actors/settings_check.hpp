#pragma once

#include "usher/actors/settings.hpp"

/// Each of these throws an input_error that names a setting with which nothing would be scheduled.
namespace usher::actors {

struct scheduler_peers {
  bool has_cluster = false;
  bool has_lease = false;
  bool has_network = false;
};

void check_settings(const scheduler_settings& settings, scheduler_peers given);
void check_settings(const election_settings& settings, bool has_lease);

} // namespace usher::actors
