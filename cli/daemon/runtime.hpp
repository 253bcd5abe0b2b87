#pragma once

#include "usher/actors/remote/transport.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

namespace usher::cli {

/// The program's actor system. It ends the actors that it has been given.
class runtime {
public:
  /// With a transport, it can reach other processes.
  explicit runtime(std::optional<actors::transport_settings> transport);
  runtime(const runtime&) = delete;
  runtime& operator=(const runtime&) = delete;
  ~runtime();

  caf::actor_system& system() { return system_; }
  /// For the main thread.
  const caf::scoped_actor& self() const { return self_; }

  template <class Handle>
  Handle own(Handle actor) {
    owned_.push_back(caf::actor_cast<caf::actor>(actor));
    return actor;
  }

  /// Null without a transport.
  messages::network_actor start_network();

private:
  struct configuration : caf::actor_system_config {
    explicit configuration(const std::optional<actors::transport_settings>& transport);
  };

  std::optional<actors::transport_settings> transport_;
  configuration config_{transport_};
  caf::actor_system system_{config_};
  caf::scoped_actor self_{system_};
  std::vector<caf::actor> owned_;
};

/// An actor system waits for its actors, and a plugin may never return. So after `start` the process has two
/// seconds to get to the end of this object, or else exits with status 1.
class exit_deadline {
public:
  exit_deadline() = default;
  exit_deadline(const exit_deadline&) = delete;
  exit_deadline& operator=(const exit_deadline&) = delete;
  ~exit_deadline();

  static void start();
};

/// The host's name, and then what tells this process from all others.
std::string make_identity();
std::string host_name();

} // namespace usher::cli
