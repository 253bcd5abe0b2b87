#include "usher/apiclient/client.hpp"

#include "usher/apiclient/connection.hpp"
#include "usher/apiclient/credentials.hpp"
#include "usher/apiclient/proxy.hpp"
#include "usher/apiclient/tunnel.hpp"
#include "usher/model/metrics.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <csignal>
#include <set>
#include <thread>

namespace usher::apiclient {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

model::instant now() {
  return std::chrono::steady_clock::now();
}

std::shared_ptr<const endpoint> with_proxy(endpoint server) {
  server.proxy = choose_proxy(server, [](const char* name) { return std::getenv(name); });
  return std::make_shared<const endpoint>(std::move(server));
}

/// A write to a server that has hung up is then only an error, whatever a host program does with the signal.
void block_sigpipe_in_this_thread() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

/// What a request is to be sent with.
struct sender {
  unsigned tls_epoch = 0;  ///< When its connection was chosen.
  unsigned generation = 0; ///< Of the credential, when it was composed.
};

/// A stream, as the client's thread knows it.
struct stream_state : std::enable_shared_from_this<stream_state> {
  connection::handler on_piece;
  std::shared_ptr<connection> line;
  std::string target;
  model::duration silence_limit{};
  sender as;
  unsigned gets = 0; ///< Tells whether the one that waits for a credential has been abandoned.
  bool is_counted = false;

  void hang_up() {
    if (line)
      std::exchange(line, nullptr)->close();
  }
};

} // namespace

/// The client's thread and all that it owns. Other threads may only call `post`.
class client::loop {
public:
  loop(endpoint server, client_options options)
    : server_(with_proxy(std::move(server))), options_(std::move(options)),
      credentials_(*server_, options_.log,
                   {.post = [this](auto task) { post(std::move(task)); },
                    .set_alarm = [this](model::instant when) { set_alarm(when); },
                    .on_new_tls = [this] { retire_connections(); }}),
      dispatcher_(options_.rate), thread_([this] { run(); }) {}

  ~loop() {
    io_.stop();
    thread_.join();
  }

  void post(std::function<void()> task) { asio::post(io_, std::move(task)); }

  void submit(job work) {
    work.on_result = [this, on_result = std::move(work.on_result)](model::write_result result,
                                                                   std::string body) mutable {
      results_.push_back({std::move(on_result), std::move(result), std::move(body)});
    };
    dispatcher_.submit(std::move(work));
    pump();
  }

  void get(const std::shared_ptr<stream_state>& state, std::string target, model::duration silence_limit) {
    streams_.insert(state);
    ++state->gets;
    state->target = std::move(target);
    state->silence_limit = silence_limit;
    state->is_counted = false;
    if (credentials_.is_ready())
      start(*state);
    else
      start_later(state);
  }

  void close(const std::shared_ptr<stream_state>& state) {
    ++state->gets;
    state->hang_up();
    streams_.erase(state);
  }

  void set_permit(model::write_permit permit) { permit_ = permit; }

  void set_rate(rate_limit rate) {
    dispatcher_.set_rate(rate);
    pump();
  }

  model::readings measure() const {
    auto result = readings_;
    result.add(model::metrics::concurrency_limit, {}, dispatcher_.concurrency());
    result.of(model::metrics::writes_fenced);
    return result;
  }

private:
  struct idle_connection {
    std::shared_ptr<connection> line;
    model::instant since;
  };

  struct attempt {
    job work;
    sender as;
  };

  struct finished_job {
    result_handler on_result;
    model::write_result result;
    std::string body;
  };

  /// Waking up costs more than reading an answer does, here and in whoever is told. So under load the thread
  /// lets answers pile up for a moment, and then hands them over together.
  void run() {
    constexpr int most_at_once = 1000;
    block_sigpipe_in_this_thread();
    credentials_.tend(now());
    while (io_.run_one() > 0) {
      for (int handled = 0; handled < most_at_once && io_.poll_one() > 0;)
        ++handled;
      for (auto& [on_result, result, body] : results_)
        on_result(std::move(result), std::move(body));
      results_.clear();
      if (!std::exchange(is_stream_behind_, false))
        std::this_thread::sleep_for(dispatcher_.nap());
    }
  }

  void pump() {
    while (auto work = dispatcher_.next(now()))
      send(std::move(*work));
    const auto wake = dispatcher_.wake_at();
    if (!wake || *wake == timer_.expiry())
      return;
    timer_.expires_at(*wake);
    timer_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled)
        pump();
    });
  }

  void send(job work) {
    if (!is_permitted(work)) {
      finish(std::move(work), {.withheld = true});
      return;
    }
    if (!credentials_.is_ready()) {
      send_later(std::move(work));
      return;
    }
    const auto line = take_connection();
    const auto shared = std::make_shared<attempt>(attempt{std::move(work), {tls_epoch_}});
    // The connection lives while it waits, so its own handler need not own it.
    line->exchange([this, shared] { return sign(shared->as) ? compose(shared->work) : std::nullopt; },
                   shared->work.limit,
                   [this, weak = std::weak_ptr{line}, shared](response answer) {
                     conclude(weak.lock(), std::move(*shared), std::move(answer));
                     pump();
                   });
  }

  void send_later(job work) {
    const auto deadline = work.sent_at + work.limit;
    credentials_.when_ready(deadline, [this, work = std::move(work)](const std::string& problem) mutable {
      if (problem.empty())
        send(std::move(work));
      else
        finish(std::move(work), {.finished = true, .error = problem});
      pump();
    });
  }

  void conclude(std::shared_ptr<connection> line, attempt tried, response answer) {
    if (line && tried.as.tls_epoch != tls_epoch_)
      line->close();
    else if (line && line->reusable())
      idle_.push_back({std::move(line), now()});
    // Its fellows most likely lead to the same dead server, and each would cost a renewal its time.
    if (answer.sent && answer.status == 0 && now() - tried.work.sent_at >= tried.work.limit)
      close_idle_connections();
    credentials_.answered(tried.as.generation, answer.status);
    if (answer.withheld && is_permitted(tried.work)) // Its credential lapsed while it was connecting.
      send_later(std::move(tried.work));
    else
      finish(std::move(tried.work), std::move(answer));
  }

  /// The state outlives its connection's handlers, as `close` ends those.
  void start(stream_state& state) {
    if (state.line && (state.as.tls_epoch != tls_epoch_ || !state.line->reusable()))
      state.hang_up();
    if (!state.line)
      state.line = make_connection(io_, server_, credentials_.tls());
    state.as = {tls_epoch_};
    const auto line = state.line;
    line->stream(
      [this, &state] {
        return sign(state.as) ? std::optional{format({"GET", state.target})} : std::nullopt;
      },
      state.silence_limit,
      [this, &state](response piece) {
        if (piece.status == 0 && (piece.withheld || piece.error.empty())) // For the sake of a new credential.
          start_later(state.shared_from_this());
        else
          hand_over(state, std::move(piece));
      });
  }

  void start_later(const std::shared_ptr<stream_state>& state) {
    state->hang_up();
    credentials_.when_ready(now() + state->silence_limit,
                            [this, state, gets = state->gets](const std::string& problem) {
                              if (gets == state->gets && problem.empty())
                                start(*state);
                              else if (gets == state->gets)
                                hand_over(*state, {.finished = true, .error = problem});
                            });
  }

  void hand_over(stream_state& state, response piece) {
    if (!std::exchange(state.is_counted, true)) {
      count("GET", piece.status);
      credentials_.answered(state.as.generation, piece.status);
    }
    is_stream_behind_ |= piece.body.size() >= connection::read_ahead;
    state.on_piece(std::move(piece));
  }

  /// Whether a request can be written now as far as credentials go. If so, it notes which it will carry.
  bool sign(sender& as) const {
    as.generation = credentials_.generation();
    return as.tls_epoch == tls_epoch_ && credentials_.is_ready();
  }

  /// Writes and lists under way may finish, since cutting them would leave doubt or waste work. A watch ends
  /// as if the server had ended it, so it resumes at once.
  void retire_connections() {
    ++tls_epoch_;
    close_idle_connections();
    for (const auto& state : streams_)
      if (const auto line = state->line; line && state->target.find("watch=true") != std::string::npos)
        line->cut_short();
  }

  void close_idle_connections() {
    for (const auto& each : std::exchange(idle_, {}))
      each.line->close();
  }

  void set_alarm(model::instant when) {
    alarm_.expires_at(when);
    alarm_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled)
        credentials_.tend(now());
    });
  }

  bool is_permitted(const job& work) const {
    return work.lane == lane::express || permit_.allows(work.lane == lane::events, now());
  }

  /// The permit is checked again, as connecting takes time and the process may have been frozen meanwhile.
  std::optional<std::string> compose(const job& work) {
    if (!is_permitted(work))
      return std::nullopt;
    std::string query;
    if (work.lane == lane::urgent && permit_.lease_ends != model::instant::max())
      query = fmt::format("{}timeout={}ms", work.request.path.find('?') == query.npos ? '?' : '&',
                          std::clamp<model::duration>(permit_.lease_ends - now(), 1ms, work.limit) / 1ms);
    return format(work.request, query);
  }

  void finish(job work, response answer) {
    options_.log.info(6, "{} {}: {} {}", work.request.method, work.request.path, answer.status, answer.error);
    if (answer.withheld) {
      readings_.add(model::metrics::writes_fenced, {}, 1);
    } else {
      count(work.request.method, answer.status);
      readings_.of(model::metrics::request_duration, {authority_, work.request.method})
        .observe(now() - work.sent_at);
    }
    if (!answer.sent && !answer.withheld && now() >= next_complaint_) {
      next_complaint_ = now() + 5s;
      options_.log.warning("cannot reach {}: {}", options_.peer, answer.error);
    }
    dispatcher_.finish(std::move(work), std::move(answer), now());
  }

  void count(const std::string& method, int status) {
    readings_.add(model::metrics::requests,
                  {status == 0 ? "<error>" : std::to_string(status), authority_, method}, 1);
  }

  std::shared_ptr<connection> take_connection() {
    // A load balancer may forget a quiet connection without telling either end.
    for (; !idle_.empty() && now() - idle_.front().since > 50s; idle_.pop_front())
      idle_.front().line->close();
    while (!idle_.empty()) {
      auto line = std::move(idle_.back().line);
      idle_.pop_back();
      if (line->reusable())
        return line;
      line->close();
    }
    return make_connection(io_, server_, credentials_.tls());
  }

  std::string format(const request& call, std::string_view more_query = {}) {
    auto bytes =
      fmt::format("{} {}{}{} HTTP/1.1\r\n{}Accept: {}\r\n{}", call.method, target_prefix_, call.path,
                  more_query, fixed_headers_, call.accept, credentials_.authorization());
    if (call.method != "GET")
      bytes += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", call.content_type, call.body.size());
    return bytes.append("\r\n").append(call.body);
  }

  std::shared_ptr<const endpoint> server_;
  client_options options_;
  std::string authority_ = server_->authority();
  std::string target_prefix_ = (is_forwarded(*server_) ? "http://" + authority_ : "") + server_->path_prefix;
  std::string fixed_headers_ =
    fmt::format("Host: {}\r\nUser-Agent: {}\r\n{}{}", authority_, options_.user_agent, server_->impersonation,
                is_forwarded(*server_) ? proxy_authorization(*server_->proxy) : "");
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  asio::steady_timer timer_{io_};
  asio::steady_timer alarm_{io_}; ///< For the credentials.
  credentials credentials_;
  unsigned tls_epoch_ = 0; ///< Counts the changes of certificate or authority.
  dispatcher dispatcher_;
  model::write_permit permit_;
  model::readings readings_;
  std::deque<idle_connection> idle_; ///< The most recently used is last.
  std::set<std::shared_ptr<stream_state>> streams_;
  std::vector<finished_job> results_;
  bool is_stream_behind_ = false;
  model::instant next_complaint_;
  std::thread thread_;
};

class client::stream_handle final : public stream {
public:
  stream_handle(loop& owner, connection::handler on_piece) : loop_(&owner) {
    state_->on_piece = std::move(on_piece);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if memory has run out.
  ~stream_handle() override {
    loop_->post([owner = loop_, state = state_] { owner->close(state); });
  }

  void get(std::string target, model::duration silence_limit) override {
    loop_->post([owner = loop_, state = state_, target = std::move(target), silence_limit] {
      owner->get(state, target, silence_limit);
    });
  }

  void resume() override {
    loop_->post([state = state_] {
      if (const auto line = state->line)
        line->resume();
    });
  }

private:
  loop* loop_;
  /// Once it is made, only the client's thread looks inside.
  std::shared_ptr<stream_state> state_ = std::make_shared<stream_state>();
};

client::client(endpoint server, client_options options)
  : loop_(std::make_unique<loop>(std::move(server), std::move(options))) {}

client::~client() = default;

void client::send(job work) {
  loop_->post([owner = loop_.get(), work = std::move(work)]() mutable { owner->submit(std::move(work)); });
}

void client::set_permit(model::write_permit permit) {
  loop_->post([owner = loop_.get(), permit] { owner->set_permit(permit); });
}

void client::set_rate(rate_limit rate) {
  loop_->post([owner = loop_.get(), rate] { owner->set_rate(rate); });
}

void client::measure(std::function<void(model::readings)> on_readings) {
  loop_->post([owner = loop_.get(), on_readings = std::move(on_readings)] { on_readings(owner->measure()); });
}

std::unique_ptr<stream> client::open_stream(std::function<void(response)> on_piece) {
  return std::make_unique<stream_handle>(*loop_, std::move(on_piece));
}

} // namespace usher::apiclient
