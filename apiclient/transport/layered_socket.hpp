#pragma once

#include "usher/apiclient/http/tls_context.hpp"

#include <cstdint>
#include <string_view>

struct bio_st;
struct ssl_session_st;

namespace usher::apiclient {

/// With this a later connection to the same server needs no certificate checked, and none signed for.
struct tls_ticket {
  tls_context context; ///< It is good for no other, as that has other certificates.
  std::shared_ptr<ssl_session_st> session;
};

/// A connected socket under any number of layers of TLS: none, the server's, or the server's within a
/// proxy's. OpenSSL works on the socket itself, and keeps no buffer while it is idle. Asio's TLS stream
/// keeps four, of 17 KiB each.
///
/// The thread has to block or ignore SIGPIPE.
class layered_socket {
public:
  enum class state : std::uint8_t {
    done,
    awaits_input, ///< Repeat the call once the socket can be read.
    awaits_room,  ///< Repeat the call once the socket can be written.
    ended,        ///< The peer has said all that it will.
    failed,
  };

  struct progress {
    state now = state::done;
    std::string cause; ///< If it has ended or failed.
  };

  /// The socket must not block, and has to stay open while this lives.
  explicit layered_socket(int descriptor);

  /// Adds a layer, whose peer has to prove to be `name`. False if that is no host's name or address.
  [[nodiscard]] bool add_tls(const tls_context& context, const std::string& name);
  /// These two are for the last layer. A server that does not know the ticket shakes hands in full.
  void offer(const tls_ticket& ticket);
  /// Null until the server has sent one, which it does before its first answer.
  std::shared_ptr<ssl_session_st> session_to_resume() const;
  progress shake_hands();
  /// Takes what it has written off the front. It is done when nothing is left.
  progress write(std::string_view& bytes);
  /// Appends what has arrived, up to one TLS record.
  progress read(std::string& into);

private:
  progress after(int result) const;
  std::string describe_tls_error() const;

  std::unique_ptr<bio_st, void (*)(bio_st*)> top_;
};

} // namespace usher::apiclient
