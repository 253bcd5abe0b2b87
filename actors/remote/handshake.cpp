#include "usher/actors/remote/handshake.hpp"

#include "usher/messages/internal/bytes.hpp"
#include "usher/model/formats/field.hpp"

#include <caf/io/basp/header.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/stream_impl.hpp>
#include <caf/io/scribe.hpp>
#include <caf/openssl/session.hpp>
#include <fmt/core.h>
#include <openssl/err.h>

#include <sys/socket.h>

namespace usher::actors {
namespace {

namespace network = caf::io::network;
using caf::openssl::session_ptr;
using network::rw_state;

[[noreturn]] void fail_with_tls_error() {
  const auto code = ERR_peek_error();
  const char* reason = ERR_reason_error_string(code);
  if (ERR_GET_LIB(code) == ERR_LIB_SYS || reason == nullptr ||
      ERR_GET_REASON(code) == SSL_R_UNEXPECTED_EOF_WHILE_READING)
    throw link_error{"the connection was closed during the handshake", false};
  throw link_error{
    fmt::format("TLS failed: {}; each side needs a certificate from an authority in the other's "
                "--shard-ca-file",
                reason),
    true};
}

/// OpenSSL keeps one list of errors for a thread, and CAF never empties it.
struct tidy_session {
  session_ptr session;

  rw_state read_some(std::size_t& count, int socket, void* bytes, std::size_t size) const {
    ERR_clear_error();
    return session->read_some(count, socket, bytes, size);
  }

  rw_state write_some(std::size_t& count, int socket, const void* bytes, std::size_t size) const {
    ERR_clear_error();
    return session->write_some(count, socket, bytes, size);
  }

  bool must_read_more(int socket, std::size_t threshold) const {
    return session->must_read_more(socket, threshold);
  }
};

class secure_scribe final : public caf::io::scribe {
public:
  secure_scribe(network::default_multiplexer& loop, int socket, session_ptr session)
    : scribe(network::conn_hdl_from_socket(socket)), stream_(loop, socket, tidy_session{std::move(session)}) {
  }

  /// The size is the peer's word. After too large a one the reads fail, which ends the connection.
  void configure_read(caf::io::receive_policy::config wanted) override {
    if (wanted.second > handshake::max_message_bytes) {
      wanted.second = caf::io::basp::header_size;
      cut();
    }
    stream_.configure_read(wanted);
    add_to_loop();
  }

  /// What is unsent is dropped, as a frozen peer would never take it.
  void graceful_shutdown() override {
    cut();
    detach(&stream_.backend(), false);
  }

  void flush() override { stream_.flush(this); }
  void ack_writes(bool enable) override { stream_.ack_writes(enable); }
  std::vector<char>& wr_buf() override { return stream_.wr_buf(); }
  std::vector<char>& rd_buf() override { return stream_.rd_buf(); }
  void add_to_loop() override { stream_.activate(this); }
  void remove_from_loop() override { stream_.passivate(); }
  /// Only a look-up of actors by address would ask for these.
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return 0; }

private:
  void cut() const { shutdown(stream_.fd(), SHUT_RDWR); }

  network::stream_impl<tidy_session> stream_;
};

} // namespace

handshake::handshake(caf::actor_system& system, int socket, side own, std::string_view release)
  : system_(&system), socket_(socket),
    version_(fmt::format("usher {} with protocol {}", release, messages::protocol_version)) {
  ERR_clear_error();
  try {
    session_ = caf::openssl::make_session(system, socket, own == side::listening);
  } catch (const std::runtime_error& error) {
    throw link_error{fmt::format("TLS cannot be set up: {}", error.what()), true};
  }
  if (!session_)
    fail_with_tls_error();
}

handshake::~handshake() = default;

/// The version is one TLS record, and so arrives whole. All that is written fits an empty socket's buffer.
bool handshake::advance() {
  ERR_clear_error();
  std::size_t count = 0;
  if (!has_sent_version_) {
    if (session_->write_some(count, socket_, version_.data(), version_.size()) == rw_state::failure)
      fail_with_tls_error();
    has_sent_version_ = count > 0;
    if (!has_sent_version_)
      return false;
  }
  std::string theirs(128, '\0');
  if (session_->read_some(count, socket_, theirs.data(), theirs.size()) == rw_state::failure)
    fail_with_tls_error();
  theirs.resize(count);
  if (count > 0 && theirs != version_)
    throw link_error{fmt::format("the peer is {}, and this is {}; run the same release on both sides",
                                 model::quoted(theirs), model::quoted(version_)),
                     true};
  return count > 0;
}

caf::io::scribe_ptr handshake::finish() {
  auto& loop = dynamic_cast<network::default_multiplexer&>(system_->middleman().backend());
  return caf::make_counted<secure_scribe>(loop, socket_, std::move(session_));
}

} // namespace usher::actors
