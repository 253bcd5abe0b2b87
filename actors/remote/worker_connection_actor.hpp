#pragma once

#include "usher/messages/internal/interfaces.hpp"
#include "usher/model/base/logger.hpp"

namespace usher::actors {

struct worker_connection_settings {
  messages::hello hello; ///< Its `address` is the one to connect to.
  plugins::profiles_ptr profiles;
  messages::network_actor network;
  messages::coordinator_actor coordinator;
  messages::worker_manager_actor worker_manager;
  model::logger log;
};

/// One try at one address. The actor dials, sends the hello, and passes the worker's shards to the
/// coordinator. It reports to the worker manager, and ends when the worker refuses, leaves or is lost.
messages::worker_connection_actor spawn_worker_connection(caf::actor_system& system,
                                                          worker_connection_settings settings);

} // namespace usher::actors
