#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/internal/interfaces.hpp"

namespace usher::actors {

/// Takes the place of a scheduler on `cluster`, and only judges what another one binds. See shadow.hpp. It
/// withdraws the cluster's permit to write.
messages::scheduler_actor spawn_shadow(caf::actor_system& system, const scheduler_settings& settings,
                                       model::duration window, const messages::cluster_actor& cluster);

} // namespace usher::actors
