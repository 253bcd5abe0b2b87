#pragma once

#include "usher/actors/coordinator/clients/binding_tracker.hpp"
#include "usher/actors/coordinator/clients/decision_history.hpp"
#include "usher/actors/coordinator/clients/queue_client.hpp"
#include "usher/actors/coordinator/clients/reporter_client.hpp"
#include "usher/actors/coordinator/clients/shard_client.hpp"
#include "usher/actors/settings.hpp"
#include "usher/scheduling/cycle/cache.hpp"

namespace usher::actors {

/// The cache, and the coordinator's side of each other actor. It is the state that the coordinator's handlers
/// have in common.
struct clients {
  clients(const scheduler_settings& settings, const model::clock& clock);

  /// Passes the cache's new changes on to the shards, the queue and the pods that wait at PreBind. Call it
  /// after changing the cache, and before the next attempt.
  void publish_changes();
  void carry_out(plugins::effects&& asked);
  /// Whether some actor is so far behind that nothing should be changed or scheduled.
  bool is_congested() const {
    return shards.is_congested() || queue.is_congested() || reporter.is_congested();
  }

  scheduling::cache cache;
  cycle_meter meter;
  queue_client queue;
  shard_client shards;
  binding_tracker bindings;
  reporter_client reporter;
  decision_history history;
};

} // namespace usher::actors
