#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/interfaces.hpp"

/// Starts the actors of a scheduler. Each function is defined beside the class that its actor wraps.
namespace usher::actors {

/// Starts a supervisor, which starts all of the following and subscribes to `cluster`. The scheduler ends
/// with an error if the actor of the cluster, the Lease or the network does, but does not end those. `lease`
/// is needed only with `settings.election`, and `network` with `settings.workers`.
messages::scheduler_actor spawn_scheduler(caf::actor_system& system, const scheduler_settings& settings,
                                          const messages::cluster_actor& cluster,
                                          const messages::lease_actor& lease = {},
                                          const messages::network_actor& network = {});

/// Hosts shards for the leaders that greet it. It is no part of a scheduler.
messages::worker_actor spawn_worker(caf::actor_system& system, const worker_settings& settings);

messages::elector_actor spawn_elector(caf::actor_system& system, const election_settings& settings,
                                      const model::logger& log, const messages::lease_actor& keeper,
                                      const messages::leadership_sink& sink);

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
