#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/interfaces.hpp"

namespace usher::actors {

/// Tells `sink` where this process stands with the Lease that `keeper` keeps. It only looks on until it is
/// sent `contend`, gives the Lease up on `resign`, and runs until it is told to exit.
messages::elector_actor spawn_elector(caf::actor_system& system, const election_settings& settings,
                                      const model::logger& log, const messages::lease_actor& keeper,
                                      const messages::leadership_sink& sink);

} // namespace usher::actors
