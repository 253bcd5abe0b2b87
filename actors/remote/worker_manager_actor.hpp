#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

/// Looks up the names in `settings.workers` again and again, and keeps a connection actor for each address.
/// Those actors end with the manager.
messages::worker_manager_actor spawn_worker_manager(caf::actor_system& system,
                                                    const scheduler_settings& settings,
                                                    const messages::leader_term& term,
                                                    const messages::network_actor& network,
                                                    const messages::coordinator_actor& coordinator);

} // namespace usher::actors
