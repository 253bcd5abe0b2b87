#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

messages::coordinator_actor spawn_coordinator(caf::actor_system& system, const scheduler_settings& settings);

} // namespace usher::actors
