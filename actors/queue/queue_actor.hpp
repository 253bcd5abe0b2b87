#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

messages::queue_actor spawn_queue(caf::actor_system& system, const scheduler_settings& settings,
                                  const messages::coordinator_actor& coordinator);

} // namespace usher::actors
