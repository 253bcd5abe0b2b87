#pragma once

#include "usher/apiclient/client.hpp"
#include "usher/messages/interfaces.hpp"
#include "usher/model/decode.hpp"

namespace usher::actors {

/// How to reach and read an API server.
struct api_access {
  std::shared_ptr<apiclient::client> client;
  model::decode_options decoding;
  model::logger log;
  std::optional<std::uint32_t> seed; ///< For the delays of retries. By default they differ in each process.
};

/// Throws an input_error if it has no client. Each function that spawns an actor on one calls this.
void check_access(const api_access& access);

/// Watches or polls one kind, and sends its changes to `sink`. It reads from the server only as fast as
/// the sink applies them. It runs until it is told to exit.
///
/// The `dependants` get informers once the kind may be served. Until then they count as listed and empty.
messages::informer_actor spawn_informer(caf::actor_system& system, const api_access& access,
                                        const model::declared_kind& kind, const messages::change_sink& sink,
                                        const model::kind_list& dependants = {});
/// The same for a built-in kind, or for a custom one that `access.decoding` has.
messages::informer_actor spawn_informer(caf::actor_system& system, const api_access& access,
                                        model::resource kind, const messages::change_sink& sink);

} // namespace usher::actors
