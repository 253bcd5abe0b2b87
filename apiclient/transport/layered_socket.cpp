#include "usher/apiclient/transport/layered_socket.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <system_error>

namespace usher::apiclient {
namespace {

BIO* allocated(BIO* made) {
  if (made == nullptr)
    throw std::bad_alloc{};
  return made;
}

/// Null if the layer is the bare socket.
SSL* session_of(BIO* layer) {
  SSL* session = nullptr;
  BIO_get_ssl(layer, &session);
  return session;
}

/// A call tells why it failed only by what it leaves in these two places.
void forget_errors() {
  ERR_clear_error();
  errno = 0;
}

} // namespace

layered_socket::layered_socket(int descriptor)
  : top_(allocated(BIO_new_socket(descriptor, BIO_NOCLOSE)), BIO_free_all) {}

bool layered_socket::add_tls(const tls_context& context, const std::string& name) {
  auto* layer = allocated(BIO_new_ssl(context.get(), 1));
  top_.reset(BIO_push(layer, top_.release()));
  auto* session = session_of(layer);
  SSL_set_mode(session, SSL_MODE_RELEASE_BUFFERS);
  SSL_set_read_ahead(session, 1);     // One system call for a record's head and body.
  SSL_set_quiet_shutdown(session, 1); // Hanging up writes nothing.
  return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) == 1 ||
         (SSL_set1_host(session, name.c_str()) == 1 && SSL_set_tlsext_host_name(session, name.c_str()) == 1);
}

void layered_socket::offer(const tls_ticket& ticket) {
  auto* session = session_of(top_.get());
  if (ticket.session && SSL_get_SSL_CTX(session) == ticket.context.get())
    SSL_set_session(session, ticket.session.get());
}

std::shared_ptr<SSL_SESSION> layered_socket::session_to_resume() const {
  const auto* session = session_of(top_.get());
  if (session == nullptr || SSL_SESSION_is_resumable(SSL_get_session(session)) != 1)
    return nullptr;
  return {SSL_get1_session(session_of(top_.get())), SSL_SESSION_free};
}

layered_socket::progress layered_socket::shake_hands() {
  forget_errors();
  return after(static_cast<int>(BIO_do_handshake(top_.get())));
}

layered_socket::progress layered_socket::write(std::string_view& bytes) {
  forget_errors();
  for (std::size_t count = 0; !bytes.empty(); bytes.remove_prefix(count))
    if (const int result = BIO_write_ex(top_.get(), bytes.data(), bytes.size(), &count); result <= 0)
      return after(result);
  return {};
}

layered_socket::progress layered_socket::read(std::string& into) {
  forget_errors();
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  std::size_t count = 0;
  const int result = BIO_read_ex(top_.get(), record.data(), record.size(), &count);
  if (result > 0)
    into.append(record.data(), count);
  return after(result);
}

layered_socket::progress layered_socket::after(int result) const {
  const int system_error = errno;
  if (result > 0)
    return {};
  if (BIO_should_retry(top_.get()))
    return {BIO_should_write(top_.get()) ? state::awaits_room : state::awaits_input};
  if (ERR_peek_error() != 0)
    return {state::failed, describe_tls_error()};
  if (system_error != 0)
    return {state::failed, std::generic_category().message(system_error)};
  // OpenSSL takes the goodbye of the layer beneath, a proxy's, for no error.
  if (const auto* session = session_of(top_.get());
      session != nullptr && (SSL_get_shutdown(session) & SSL_RECEIVED_SHUTDOWN) == 0)
    return {state::failed, "the connection was cut short"};
  return {state::ended, "it has closed the connection"};
}

std::string layered_socket::describe_tls_error() const {
  const auto error = ERR_peek_error();
  ERR_clear_error();
  if (const auto* session = session_of(top_.get());
      session != nullptr && SSL_get_verify_mode(session) != SSL_VERIFY_NONE)
    if (const auto verdict = SSL_get_verify_result(session); verdict != X509_V_OK)
      return std::string{"its certificate is not trusted: "} + X509_verify_cert_error_string(verdict);
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "TLS has failed";
}

} // namespace usher::apiclient
