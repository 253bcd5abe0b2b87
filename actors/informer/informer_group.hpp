#pragma once

#include "usher/actors/informer/informer_actor.hpp"

namespace usher::actors {

/// The informers of one subscription: one for each kind of `access.decoding`, and one for each further kind
/// that the subscriber comes to need. A kind that is needed no longer is still watched. The group fails if an
/// informer does.
messages::informer_actor spawn_informer_group(caf::actor_system& system, const api_access& access,
                                              const messages::subscribe& request);

} // namespace usher::actors
