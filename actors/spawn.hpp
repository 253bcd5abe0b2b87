#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/interfaces.hpp"

/// Starts the actors of a scheduler. Each function is defined beside the class that its actor wraps.
namespace usher::actors {

/// Starts a supervisor, which starts all of the following and subscribes to `cluster`. The scheduler ends
/// with an error if the actor of the cluster or the Lease does, but does not end those. `lease` is needed
/// only with `settings.election`.
messages::scheduler_actor spawn_scheduler(caf::actor_system& system, const scheduler_settings& settings,
                                          const messages::cluster_actor& cluster,
                                          const messages::lease_actor& lease = {});

messages::elector_actor spawn_elector(caf::actor_system& system, const election_settings& settings,
                                      const model::logger& log, const messages::lease_actor& keeper,
                                      const messages::leadership_sink& sink);

messages::coordinator_actor spawn_coordinator(caf::actor_system& system, const scheduler_settings& settings);

messages::shard_actor spawn_shard(caf::actor_system& system, const scheduler_settings& settings,
                                  std::size_t index);

messages::queue_actor spawn_queue(caf::actor_system& system, const scheduler_settings& settings,
                                  const messages::coordinator_actor& coordinator);

messages::binder_actor spawn_binder(caf::actor_system& system, const scheduler_settings& settings,
                                    const messages::coordinator_actor& coordinator,
                                    const messages::cluster_actor& cluster);

messages::reporter_actor spawn_reporter(caf::actor_system& system, const scheduler_settings& settings,
                                        const messages::coordinator_actor& coordinator,
                                        const messages::cluster_actor& cluster);

} // namespace usher::actors
