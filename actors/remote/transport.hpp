#pragma once

#include "usher/actors/remote/shard_credentials.hpp"
#include "usher/messages/internal/interfaces.hpp"

/// Carries the messages between a leader and its workers: CAF's own protocol over caf::openssl.
///
/// CAF checks no name in a certificate, and lets a peer end any actor that it can name. So whatever the
/// authority has signed is trusted in full, and nobody else gets as far as CAF.
namespace usher::actors {

using namespace std::chrono_literals;

/// A peer that has sent nothing for this long counts as dead. Each side sends several heartbeats within
/// that time.
inline constexpr auto longest_silence = 1500ms;

/// For the actor system that `spawn_network` or `publish_worker` is to be used with.
void configure_transport(caf::actor_system_config& config, const shard_credentials& credentials);

messages::network_actor spawn_network(caf::actor_system& system, const transport_settings& settings);

/// Lets leaders connect for as long as the result lives, which has to end before the worker's system does.
/// Throws an input_error.
std::shared_ptr<void> publish_worker(const messages::worker_endpoint& worker, const std::string& address,
                                     const transport_settings& settings);

} // namespace usher::actors
