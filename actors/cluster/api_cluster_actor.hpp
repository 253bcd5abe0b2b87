#pragma once

#include "usher/actors/informer/informer_actor.hpp"

namespace usher::actors {

/// A real cluster. A subscription starts an informer for each kind that is needed, and the actor fails if
/// one of them does. All writes go through the client, and so through its rate limit and its write permit.
/// `host` is our name in Events.
messages::cluster_actor spawn_api_cluster(caf::actor_system& system, const api_access& access,
                                          const std::string& host);

} // namespace usher::actors
