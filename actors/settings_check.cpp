#include "usher/actors/settings_check.hpp"

namespace usher::actors {
namespace {

void require_setting(bool holds, const char* problem) {
  if (!holds)
    throw model::input_error{problem};
}

} // namespace

void check_settings(const scheduler_settings& settings, scheduler_peers given) {
  require_setting(settings.profiles && !settings.profiles->all.empty(),
                  "settings.profiles: there is none; take the settings from settings_for");
  require_setting(settings.shards > 0, "settings.shards: is 0; use 1 or more");
  require_setting(settings.bind_window > 0, "settings.bind_window: is 0; use 1 or more");
  require_setting(given.has_cluster, "the cluster actor is null; spawn one, as with spawn_memory_cluster");
  require_setting(settings.workers.empty() || given.has_network,
                  "settings.workers: no network actor is given to reach them by");
  if (settings.election)
    check_settings(*settings.election, given.has_lease);
}

void check_settings(const election_settings& settings, bool has_lease) {
  require_setting(has_lease, "an election needs the actor of its Lease; give that of spawn_api_lease");
  require_setting(!settings.identity.empty(),
                  "election.identity: is empty, which says that nobody holds the Lease; name this process");
  auto times = settings.times;
  times.leader_elect = true;
  config::check_leader_election(times);
}

} // namespace usher::actors
