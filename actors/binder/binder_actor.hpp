#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

messages::binder_actor spawn_binder(caf::actor_system& system, const scheduler_settings& settings,
                                    const messages::coordinator_actor& coordinator,
                                    const messages::cluster_actor& cluster);

} // namespace usher::actors
