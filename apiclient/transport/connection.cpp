#include "usher/apiclient/transport/connection.hpp"

#include "usher/apiclient/transport/dialer.hpp"
#include "usher/apiclient/transport/layered_socket.hpp"
#include "usher/apiclient/transport/tunnel.hpp"
#include "usher/model/base/input_error.hpp"
#include "usher/model/formats/list_splitter.hpp"

#include <boost/asio/post.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

namespace usher::apiclient {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::beast::string_view;
using boost::system::error_code;
using progress = layered_socket::progress;
using ending = std::function<void(const progress&)>;
using enum layered_socket::state;
using namespace std::chrono_literals;

constexpr auto connect_limit = 10s;
constexpr auto longest_retry_after = 600;
constexpr auto digging = "opening a tunnel through";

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
  bool is_redirect() const { return into_->status == 307 || into_->status == 308; }

  void on_response_impl(int status, string_view, int, error_code&) override { into_->status = status; }

  void on_field_impl(http::field name, string_view, string_view value, error_code&) override {
    if (const auto seconds = name == http::field::retry_after ? model::parse_integer(value) : std::nullopt)
      into_->retry_after = std::chrono::seconds{std::clamp<std::int64_t>(*seconds, 0, longest_retry_after)};
    if (name == http::field::content_type)
      into_->is_protobuf = std::string_view{value}.starts_with(protobuf_type);
    if (name == http::field::location && is_redirect())
      into_->body.assign(value.data(), value.size());
  }

  std::size_t on_body_impl(string_view bytes, error_code&) override {
    if (!is_redirect())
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
  tcp_connection(dialer& route, tls_ticket& ticket, std::shared_ptr<const endpoint> server, tls_context tls)
    : route_(&route), ticket_(&ticket), server_(std::move(server)), context_(std::move(tls)),
      socket_(route.io()), timer_(route.io()) {}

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

  void cut_short() override {
    answer_.withheld |=
      !answer_.finished && answer_.error.empty(); // Its reader can tell that from a true end.
    hang_up();
    answer_.finished = true;
    deliver();
  }

  bool reusable() override {
    if (closed_ || handler_)
      return false;
    char byte = 0; // Whatever arrives between exchanges is the server's goodbye.
    return now() - idle_since_ < 100ms ||
           (recv(socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN);
  }

  void avoid_its_address() override { route_->avoid(address_); }

  void close() override {
    handler_ = nullptr;
    hang_up();
  }

private:
  /// Repeats `attempt` until it no longer awaits the socket. As with Asio's own operations, `on_end` gets a
  /// turn of its own, so a quick peer neither starves the other connections nor deepens the stack.
  void persist(std::function<progress()> attempt, ending on_end, bool waits_first = false) {
    auto step = waits_first ? progress{awaits_input} : attempt();
    if (step.now != awaits_input && step.now != awaits_room) {
      asio::post(route_->io(),
                 [self = shared_from_this(), step = std::move(step), on_end = std::move(on_end)] {
                   if (!self->closed_)
                     on_end(step);
                 });
      return;
    }
    auto again = [self = shared_from_this(), attempt = std::move(attempt),
                  on_end = std::move(on_end)](error_code error) mutable {
      if (self->closed_)
        return;
      if (error)
        on_end({failed, error.message()});
      else
        self->persist(std::move(attempt), std::move(on_end));
    };
    socket_.async_wait(step.now == awaits_input ? tcp::socket::wait_read : tcp::socket::wait_write,
                       std::move(again));
  }

  ending once_done(const char* doing, void (tcp_connection::*next)()) {
    return [this, doing, next](const progress& step) {
      if (step.now == done)
        (this->*next)();
      else
        fail(doing, step.cause);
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
    is_at_proxy_ = server_->proxy.has_value();
    dialling_ = route_->dial([this](dialer::outcome result) {
      const auto self = shared_from_this();
      dialling_.reset();
      if (!result.socket) {
        fail(result.doing, result.cause);
        return;
      }
      socket_ = std::move(*result.socket);
      address_ = result.address;
      connected();
    });
  }

  void connected() {
    error_code ignored;
    socket_.set_option(tcp::no_delay{true}, ignored);
    socket_.non_blocking(true, ignored);
    layers_.emplace(socket_.native_handle());
    if (server_->proxy && !is_forwarded(*server_))
      tunnel_.emplace(*server_->proxy, server_->host, server_->port);
    if (server_->proxy && server_->proxy->scheme == "https")
      secure(server_->proxy->host, &tcp_connection::dig);
    else
      dig();
  }

  /// Takes the next step towards the server.
  void dig() {
    if (!tunnel_ || tunnel_->is_open()) {
      is_at_proxy_ = false;
      if (server_->tls)
        secure(server_->host, &tcp_connection::send);
      else
        send();
      return;
    }
    request_ = tunnel_->take_output();
    write(once_done(digging, &tcp_connection::hear_proxy));
  }

  void hear_proxy() { read_some(once_done(digging, &tcp_connection::feed_tunnel)); }

  void feed_tunnel() {
    try {
      tunnel_->feed(std::exchange(unparsed_, {}));
    } catch (const model::input_error& error) {
      fail(digging, error.what());
      return;
    }
    dig();
  }

  /// Adds a layer of TLS. As in client-go, an https proxy is held to the cluster's authority and name too.
  void secure(const std::string& host, void (tcp_connection::*next)()) {
    constexpr auto securing = "securing the connection to";
    auto name = server_->server_name.empty() ? host : server_->server_name;
    if (name.ends_with('.')) // It is the same name, but certificates and SNI leave the dot out.
      name.pop_back();
    if (!layers_->add_tls(context_, name)) {
      fail(securing, "its name is not valid");
      return;
    }
    if (!is_at_proxy_)
      layers_->offer(*ticket_);
    awaits_ticket_ = !is_at_proxy_;
    persist([this] { return layers_->shake_hands(); }, once_done(securing, next));
  }

  void write(ending on_end) {
    unwritten_ = request_;
    persist([this] { return layers_->write(unwritten_); }, std::move(on_end));
  }

  void read_some(ending on_end) {
    persist([this] { return layers_->read(unparsed_); }, std::move(on_end));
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
    write(once_done("writing to", &tcp_connection::await_answer));
  }

  /// No answer can be there yet, so a read would be wasted.
  void await_answer() {
    persist([this] { return layers_->read(unparsed_); }, [this](const progress& step) { parse(step); }, true);
  }

  void read() {
    if (streaming_)
      set_deadline(limit_);
    read_some([this](const progress& step) { parse(step); });
  }

  void parse(const progress& step) {
    error_code error;
    if (step.now == ended && parser_->is_header_done() && parser_->need_eof()) {
      parser_->put_eof(error);
    } else if (step.now != done) {
      fail("reading from", step.cause);
      return;
    }
    if (auto session = std::exchange(awaits_ticket_, false) ? layers_->session_to_resume() : nullptr)
      *ticket_ = {context_, std::move(session)};
    std::size_t parsed = 0;
    while (!error && parsed < unparsed_.size() && !parser_->is_done()) {
      parsed += parser_->put(asio::buffer(unparsed_) + parsed, error);
      if (parser_->is_done() && answer_.status < 200) { // Such as 103 Early Hints. The answer is yet to come.
        answer_ = {.sent = true};
        parser_.emplace(answer_);
      }
    }
    unparsed_.erase(0, parsed);

    if (error && error != http::error::need_more)
      fail("reading from", error.message());
    else if (answer_.body.size() + unparsed_.size() > model::max_object_bytes)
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
    if (!parser_->keep_alive() || !unparsed_.empty())
      hang_up();
    answer_.finished = true;
    deliver();
  }

  void fail(std::string_view doing, std::string_view cause) {
    const auto peer = is_at_proxy_ ? "the proxy " + join_host_port(server_->proxy->host, server_->proxy->port)
                                   : server_->authority();
    answer_.error = fmt::format("{} {}: {}", doing, peer, cause);
    if (answer_.status < 200)
      answer_.status = 0;
    if (!answer_.sent && !answer_.withheld) // It may accept connections, and do nothing more.
      avoid_its_address();
    cut_short();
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
      self->answer_.timed_out = self->deadline_ <= now();
      if (self->answer_.timed_out)
        self->fail(self->route_->has_addresses() ? "waiting for" : "resolving", "timed out");
      else if (self->deadline_ != model::instant::max())
        self->start_timer();
    });
  }

  void hang_up() {
    closed_ = true;
    layers_.reset();
    error_code ignored;
    socket_.close(ignored);
    dialling_.reset();
    timer_.cancel();
  }

  dialer* route_;
  tls_ticket* ticket_; ///< The latest of any connection.
  std::shared_ptr<const endpoint> server_;
  tls_context context_;
  std::shared_ptr<dialer::attempt> dialling_;
  tcp::socket socket_;
  tcp::endpoint address_;
  std::optional<layered_socket> layers_; ///< While the socket is connected.
  std::optional<tunnel> tunnel_;
  asio::steady_timer timer_;
  std::string unparsed_;
  model::instant deadline_;
  model::instant idle_since_;
  bool timer_running_ = false;
  bool is_at_proxy_ = false;
  bool awaits_ticket_ = false;
  bool closed_ = false;

  // Of the exchange under way.
  composer compose_;
  std::string request_;
  std::string_view unwritten_; ///< The rest of the request.
  model::duration limit_{};
  handler handler_;
  response answer_;
  std::optional<response_parser> parser_;
  bool streaming_ = false;
  bool may_deliver_ = false;
  bool paused_ = false;
};

} // namespace

std::shared_ptr<connection> make_tcp_connection(dialer& route, tls_ticket& ticket,
                                                std::shared_ptr<const endpoint> server, tls_context tls) {
  return std::make_shared<tcp_connection>(route, ticket, std::move(server), std::move(tls));
}

} // namespace usher::apiclient
