#include "usher/apiclient/connection.hpp"

#include "usher/model/input_error.hpp"
#include "usher/model/list_splitter.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

namespace usher::apiclient {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::beast::string_view;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr std::size_t read_size = 16 << 10; // One TLS record.
constexpr auto connect_limit = 10s;
constexpr auto longest_retry_after = 600;

model::instant now() {
  return std::chrono::steady_clock::now();
}

/// Collects the few parts of an answer that we read.
class response_parser final : public http::basic_parser<false> {
public:
  explicit response_parser(response& into) : into_(&into) {
    eager(true);
    header_limit(64 << 10);
    body_limit(UINT64_MAX); // It would count a whole watch.
  }

private:
  void on_response_impl(int status, string_view, int, error_code&) override { into_->status = status; }

  void on_field_impl(http::field name, string_view, string_view value, error_code&) override {
    if (const auto seconds = name == http::field::retry_after ? model::parse_integer(value) : std::nullopt)
      into_->retry_after = std::chrono::seconds{std::clamp<std::int64_t>(*seconds, 0, longest_retry_after)};
  }

  std::size_t on_body_impl(string_view bytes, error_code&) override {
    into_->body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, string_view bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_request_impl(http::verb, string_view, string_view, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  response* into_;
};

class tcp_connection final : public connection, public std::enable_shared_from_this<tcp_connection> {
public:
  tcp_connection(asio::io_context& io, std::shared_ptr<const endpoint> server, asio::ssl::context* tls)
    : server_(std::move(server)), resolver_(io), socket_(io), timer_(io) {
    if (tls != nullptr)
      tls_.emplace(socket_, *tls);
  }

  void exchange(composer compose, model::duration limit, handler on_response) override {
    begin(std::move(compose), limit, std::move(on_response), false);
  }

  void stream(composer compose, model::duration limit, handler on_piece) override {
    begin(std::move(compose), limit, std::move(on_piece), true);
  }

  void resume() override {
    may_deliver_ = true;
    const bool was_paused = std::exchange(paused_, false);
    deliver();
    if (was_paused && !closed_)
      read();
  }

  bool reusable() override {
    if (closed_ || handler_)
      return false;
    char byte = 0; // Whatever arrives between exchanges is the server's goodbye.
    return now() - idle_since_ < 100ms ||
           (recv(socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN);
  }

  void close() override {
    handler_ = nullptr;
    hang_up();
  }

private:
  /// A completion handler that keeps the connection alive, and goes on with `next` unless something failed.
  template <class Next>
  auto then(const char* doing, Next next) {
    return [self = shared_from_this(), doing, next](error_code error,
                                                    const auto&... results) -> decltype(next(results...)) {
      if (self->closed_)
        return;
      if (error)
        self->fail(doing, self->describe(error));
      else
        next(results...);
    };
  }

  void begin(composer compose, model::duration limit, handler on_answer, bool streaming) {
    compose_ = std::move(compose);
    limit_ = limit;
    handler_ = std::move(on_answer);
    streaming_ = streaming;
    may_deliver_ = true;
    answer_ = {};
    parser_.emplace(answer_);
    if (socket_.is_open())
      send();
    else
      connect();
  }

  void connect() {
    set_deadline(std::min<model::duration>(limit_, connect_limit));
    resolver_.async_resolve(server_->host, server_->port, then("resolving", [this](const auto& addresses) {
                              asio::async_connect(
                                socket_, addresses,
                                then("connecting to", [this](const tcp::endpoint&) { greet(); }));
                            }));
  }

  void greet() {
    error_code ignored;
    socket_.set_option(tcp::no_delay{true}, ignored);
    if (!tls_) {
      send();
      return;
    }
    const auto& name = server_->server_name.empty() ? server_->host : server_->server_name;
    auto* session = tls_->native_handle();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) != 1 &&
        (SSL_set1_host(session, name.c_str()) != 1 || SSL_set_tlsext_host_name(session, name.c_str()) != 1)) {
      fail("securing the connection to", "its name is not valid");
      return;
    }
    tls_->async_handshake(asio::ssl::stream_base::client,
                          then("securing the connection to", [this] { send(); }));
  }

  void send() {
    auto bytes = std::exchange(compose_, nullptr)();
    if (!bytes) {
      answer_.withheld = true;
      fail("writing to", "the request was withheld");
      return;
    }
    request_ = std::move(*bytes);
    set_deadline(limit_);
    answer_.sent = true;
    auto on_written = then("writing to", [this](std::size_t) { read(); });
    if (tls_)
      asio::async_write(*tls_, asio::buffer(request_), std::move(on_written));
    else
      asio::async_write(socket_, asio::buffer(request_), std::move(on_written));
  }

  void read() {
    if (streaming_)
      set_deadline(limit_);
    auto on_bytes = [self = shared_from_this()](error_code error, std::size_t count) {
      self->parse(error, count);
    };
    if (tls_)
      tls_->async_read_some(buffer_.prepare(read_size), std::move(on_bytes));
    else
      socket_.async_read_some(buffer_.prepare(read_size), std::move(on_bytes));
  }

  void parse(error_code error, std::size_t count) {
    if (closed_)
      return;
    buffer_.commit(count);
    if (error == asio::error::eof && parser_->is_header_done() && parser_->need_eof())
      parser_->put_eof(error = {});
    while (!error && buffer_.size() > 0 && !parser_->is_done())
      buffer_.consume(parser_->put(buffer_.data(), error));

    if (error && error != http::error::need_more)
      fail("reading from", describe(error));
    else if (answer_.body.size() + buffer_.size() > model::max_object_bytes)
      fail("reading from", "the answer is larger than the limit of 32 MiB");
    else if (parser_->is_done())
      finish();
    else
      read_on();
  }

  void read_on() {
    deliver();
    paused_ = streaming_ && answer_.body.size() >= read_ahead;
    if (paused_)
      deadline_ = model::instant::max();
    else if (!closed_)
      read();
  }

  void finish() {
    deadline_ = model::instant::max();
    idle_since_ = now();
    if (!parser_->keep_alive() || buffer_.size() > 0)
      hang_up();
    answer_.finished = true;
    deliver();
  }

  void fail(std::string_view doing, std::string_view cause) {
    hang_up();
    answer_.error = fmt::format("{} {}: {}", doing, server_->authority(), cause);
    answer_.finished = true;
    deliver();
  }

  void deliver() {
    if (!handler_ || !may_deliver_ || !(answer_.finished || (streaming_ && !answer_.body.empty())))
      return;
    may_deliver_ = false;
    auto body = std::exchange(answer_.body, {});
    auto piece = answer_;
    piece.body = std::move(body);
    const auto receiver = piece.finished ? std::exchange(handler_, nullptr) : handler_;
    receiver(std::move(piece));
  }

  /// Moving a deadline later costs nothing: the timer notices when it fires.
  void set_deadline(model::duration from_now) {
    deadline_ = now() + from_now;
    if (!timer_running_ || deadline_ < timer_.expiry())
      start_timer();
  }

  void start_timer() {
    timer_running_ = true;
    timer_.expires_at(deadline_);
    timer_.async_wait([self = shared_from_this()](error_code cancelled) {
      if (cancelled || self->closed_)
        return;
      self->timer_running_ = false;
      if (self->deadline_ <= now())
        self->fail("waiting for", "timed out");
      else if (self->deadline_ != model::instant::max())
        self->start_timer();
    });
  }

  void hang_up() {
    closed_ = true;
    error_code ignored;
    socket_.close(ignored);
    resolver_.cancel();
    timer_.cancel();
  }

  std::string describe(error_code error) {
    const auto verification = tls_ ? SSL_get_verify_result(tls_->native_handle()) : X509_V_OK;
    if (verification != X509_V_OK && !server_->skip_verification)
      return fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verification));
    return error.message();
  }

  std::shared_ptr<const endpoint> server_;
  tcp::resolver resolver_;
  tcp::socket socket_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer timer_;
  boost::beast::flat_buffer buffer_;
  model::instant deadline_;
  model::instant idle_since_;
  bool timer_running_ = false;
  bool closed_ = false;

  // Of the exchange under way.
  composer compose_;
  std::string request_;
  model::duration limit_{};
  handler handler_;
  response answer_;
  std::optional<response_parser> parser_;
  bool streaming_ = false;
  bool may_deliver_ = false;
  bool paused_ = false;
};

std::shared_ptr<asio::ssl::context> make_tls_context(const endpoint& server) {
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_client);
  const auto load = [](std::string_view what, auto action) {
    try {
      action();
    } catch (const boost::system::system_error& error) {
      throw model::input_error{
        fmt::format("the {} is not usable: {}; give it in PEM form", what, error.code().message())};
    }
  };
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  // Go's order. A handshake that starts with P-384, as some builds of OpenSSL do, costs three times as much.
  if (SSL_CTX_set1_groups_list(tls->native_handle(), "X25519:P-256:P-384:P-521") != 1)
    ERR_clear_error(); // A FIPS provider has no X25519, and keeps its own list.
  // As in Go, whatever is given as the authority is trusted, even if it is not a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(tls->native_handle()), X509_V_FLAG_PARTIAL_CHAIN);
  tls->set_verify_mode(server.skip_verification ? asio::ssl::verify_none : asio::ssl::verify_peer);
  if (server.ca.empty())
    tls->set_default_verify_paths();
  else
    load("certificate authority", [&] { tls->add_certificate_authority(asio::buffer(server.ca)); });
  if (!server.client_certificate.empty()) {
    tls->set_password_callback([](std::size_t, auto) { return std::string{}; }); // Never prompt.
    load("client certificate", [&] { tls->use_certificate_chain(asio::buffer(server.client_certificate)); });
    load("client key",
         [&] { tls->use_private_key(asio::buffer(server.client_key), asio::ssl::context::pem); });
  }
  return tls;
}

} // namespace

connector::connector(asio::io_context& io, endpoint server)
  : io_(&io), server_(std::make_shared<const endpoint>(std::move(server))),
    tls_(server_->tls ? make_tls_context(*server_) : nullptr) {}

std::shared_ptr<connection> connector::open() const {
  return std::make_shared<tcp_connection>(*io_, server_, tls_.get());
}

} // namespace usher::apiclient
