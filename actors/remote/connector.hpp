#pragma once

#include "usher/actors/remote/handshake.hpp"
#include "usher/actors/remote/transport.hpp"

namespace usher::actors {

/// Dials and listens on a thread of its own, where it also calls back. CAF would dial one
/// address at a time and with no time limit, so that one lost machine would hold up all the others.
class connector {
public:
  /// For a connection and its handshake together.
  static constexpr model::duration time_limit = 3s;
  /// Beyond this many, a new connection closes the oldest one that has sent nothing, or else the oldest.
  static constexpr std::size_t max_handshakes = 256;

  using link_handler = std::function<void(caf::io::scribe_ptr)>;
  using failure_handler = std::function<void(const link_error&)>;

  /// It has to end before the system does.
  connector(caf::actor_system& system, transport_settings settings);
  connector(const connector&) = delete;
  connector& operator=(const connector&) = delete;
  ~connector();

  /// It calls back from another thread, perhaps after every connector has ended.
  static void look_up(const std::string& name, std::function<void(messages::addresses_found)> on_result);
  void dial(const std::string& address, link_handler on_link, failure_handler on_failure);
  /// Returns the address that it has taken. Throws an input_error.
  std::string listen(const std::string& name, link_handler on_link);

private:
  class loop;
  class pending_connection;
  std::unique_ptr<loop> loop_;
};

} // namespace usher::actors
