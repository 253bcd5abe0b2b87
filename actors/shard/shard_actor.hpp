#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

messages::shard_actor spawn_shard(caf::actor_system& system, const shard_settings& settings);

} // namespace usher::actors
