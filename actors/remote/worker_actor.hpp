#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

/// Hosts shards for the leaders that connect to it. A worker is no part of a scheduler.
messages::worker_actor spawn_worker(caf::actor_system& system, const worker_settings& settings);

} // namespace usher::actors
