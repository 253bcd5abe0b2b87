#pragma once

#include "usher/actors/informer/informer_actor.hpp"
#include "usher/apiclient/writes/lease_requests.hpp"

namespace usher::actors {

/// A Lease on a real API server. Its requests wait neither for a rate limit nor behind bindings. On a thread
/// of its own, they do not wait for other actors either.
messages::lease_actor spawn_api_lease(caf::actor_system& system, const api_access& access,
                                      const apiclient::lease_requests& lease, bool has_own_thread = false);

} // namespace usher::actors
