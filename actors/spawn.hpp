#pragma once

#include "usher/actors/elector/elector_actor.hpp"
#include "usher/actors/scheduler.hpp"

/// Starts the actors under a scheduler's supervisor. Each function is defined beside the class that its actor
/// wraps.
namespace usher::actors {

/// Hosts shards for the leaders that greet it. It is no part of a scheduler.
messages::worker_actor spawn_worker(caf::actor_system& system, const worker_settings& settings);

messages::coordinator_actor spawn_coordinator(caf::actor_system& system, const scheduler_settings& settings);

messages::shard_actor spawn_shard(caf::actor_system& system, const shard_settings& settings);

/// Its liaisons end with it.
messages::recruiter_actor spawn_recruiter(caf::actor_system& system, const scheduler_settings& settings,
                                          const messages::leader_term& term,
                                          const messages::network_actor& network,
                                          const messages::coordinator_actor& coordinator);

messages::queue_actor spawn_queue(caf::actor_system& system, const scheduler_settings& settings,
                                  const messages::coordinator_actor& coordinator);

messages::binder_actor spawn_binder(caf::actor_system& system, const scheduler_settings& settings,
                                    const messages::coordinator_actor& coordinator,
                                    const messages::cluster_actor& cluster);

messages::reporter_actor spawn_reporter(caf::actor_system& system, const scheduler_settings& settings,
                                        const messages::coordinator_actor& coordinator,
                                        const messages::cluster_actor& cluster);

} // namespace usher::actors
