#pragma once

#include "usher/actors/settings.hpp"
#include "usher/messages/interfaces.hpp"

namespace usher::actors {

/// Starts a whole scheduler on `cluster`, which must serve no other. It ends normally after `shut_down`.
///
/// It ends with an error if the actor of the cluster, the Lease or the network does, but never ends those.
/// `lease` is needed only with `settings.election`, and `network` with `settings.workers`. A `follower` that
/// is given here misses no early decision. Throws an input_error if it could schedule nothing with these.
messages::scheduler_actor spawn_scheduler(caf::actor_system& system, const scheduler_settings& settings,
                                          const messages::cluster_actor& cluster,
                                          const messages::lease_actor& lease = {},
                                          const messages::network_actor& network = {},
                                          const messages::decision_sink& follower = {});

} // namespace usher::actors
