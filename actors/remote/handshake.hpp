#pragma once

#include <caf/io/fwd.hpp>

#include <memory>
#include <stdexcept>

namespace caf::openssl {
class session;
}

namespace usher::actors {

/// Why two processes have no connection.
struct link_error : std::runtime_error {
  link_error(const std::string& problem, bool refusal) : std::runtime_error(problem), is_refusal(refusal) {}
  bool is_refusal; ///< Whether one side would not have the other.
};

/// Takes a new connection through mutual TLS, and then an exchange of versions. Only after that does it go to
/// CAF's thread for I/O. There a peer that stalled in the handshake would keep a core busy, and one that sent
/// garbage would leave errors behind, which OpenSSL then reports for the next connection.
class handshake {
public:
  /// The largest message that a peer may announce.
  static constexpr std::size_t max_message_bytes = 256 << 20;

  enum class side : std::uint8_t { dialling, listening };

  /// The socket does not block, and is the caller's until `finish`. Throws a link_error, as `advance` does.
  handshake(caf::actor_system& system, int socket, side own, std::string_view release);
  handshake(const handshake&) = delete;
  handshake& operator=(const handshake&) = delete;
  ~handshake();

  /// Returns whether it is complete. If not, call it again once there is something to read.
  [[nodiscard]] bool advance();
  /// For CAF's broker. It owns the socket.
  caf::io::scribe_ptr finish();

private:
  caf::actor_system* system_;
  int socket_;
  std::string version_;
  std::unique_ptr<caf::openssl::session> session_;
  bool has_sent_version_ = false;
};

} // namespace usher::actors
