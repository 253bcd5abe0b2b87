#pragma once

#include "usher/messages/interfaces.hpp"
#include "usher/model/base/logger.hpp"

namespace usher::actors {

/// A cluster with no Kubernetes behind it, which starts empty. Pods of equal priority queue in the order in
/// which they are put in. `list_contents` is answered once the subscriber has applied every change.
messages::memory_cluster_actor spawn_memory_cluster(caf::actor_system& system, const model::logger& log);

} // namespace usher::actors
