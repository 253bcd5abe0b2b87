#include "usher/apiclient/client.hpp"

#include "usher/apiclient/connection.hpp"
#include "usher/model/input_error.hpp"
#include "usher/model/metrics.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <thread>

namespace usher::apiclient {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

model::instant now() {
  return std::chrono::steady_clock::now();
}

} // namespace

/// The client's thread and all that it owns. Other threads may only call `post`.
class client::loop {
public:
  loop(endpoint server, client_options options)
    : server_(std::move(server)), options_(std::move(options)), connector_(io_, server_),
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

  void get(std::shared_ptr<connection>& line, std::string target, connection::handler on_piece) {
    if (line && !line->reusable())
      std::exchange(line, nullptr)->close();
    if (!line)
      line = connector_.open();
    line->stream(
      [this, target = std::move(target)] {
        return format({"GET", target});
      },
      options_.silence_limit,
      [this, on_piece = std::move(on_piece), is_counted = std::make_shared<bool>()](response piece) {
        if (!std::exchange(*is_counted, true))
          count("GET", piece.status);
        is_stream_behind_ |= piece.body.size() >= connection::read_ahead;
        on_piece(std::move(piece));
      });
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

  struct finished_job {
    result_handler on_result;
    model::write_result result;
    std::string body;
  };

  /// Waking up costs more than reading an answer does, here and in whoever is told. So under load the thread
  /// lets answers pile up for a moment, and then hands them over together.
  void run() {
    constexpr int most_at_once = 1000;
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
      finish(nullptr, std::move(work), {.withheld = true});
      return;
    }
    const auto line = take_connection();
    const auto shared = std::make_shared<job>(std::move(work));
    // The connection lives while it waits, so its own handler need not own it.
    line->exchange([this, shared] { return compose(*shared); }, shared->limit,
                   [this, weak = std::weak_ptr{line}, shared](response answer) {
                     finish(weak.lock(), std::move(*shared), std::move(answer));
                     pump();
                   });
  }

  bool is_permitted(const job& work) const {
    return work.lane == lane::express || permit_.allows(work.lane == lane::events, now());
  }

  /// The permit is checked again, as connecting takes time and the process may have been frozen meanwhile.
  std::optional<std::string> compose(const job& work) {
    std::string query;
    if (work.lane == lane::urgent && permit_.lease_ends < now() + work.limit)
      query = fmt::format("{}timeout={}ms", work.request.path.find('?') == query.npos ? '?' : '&',
                          (std::max(permit_.lease_ends, now()) - now()) / 1ms + 1);
    auto bytes = format(work.request, query);
    return is_permitted(work) ? std::optional{std::move(bytes)} : std::nullopt;
  }

  void finish(std::shared_ptr<connection> line, job work, response answer) {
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
      options_.log.warning("cannot reach the API server: {}", answer.error);
    }
    if (line && line->reusable())
      idle_.push_back({std::move(line), now()});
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
    return connector_.open();
  }

  std::string format(const request& call, std::string_view more_query = {}) {
    auto bytes =
      fmt::format("{} {}{}{} HTTP/1.1\r\nHost: {}\r\nUser-Agent: {}\r\nAccept: application/json\r\n",
                  call.method, server_.path_prefix, call.path, more_query, authority_, options_.user_agent);
    if (server_.tls && !token().empty()) // A token never travels in the clear.
      bytes += fmt::format("Authorization: Bearer {}\r\n", server_.token);
    if (call.method != "GET")
      bytes += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", call.content_type, call.body.size());
    return bytes.append("\r\n").append(call.body);
  }

  const std::string& token() {
    if (!server_.token_file.empty() && now() - token_read_at_ > 1min) {
      token_read_at_ = now();
      try {
        server_.token = read_token(server_.token_file);
      } catch (const model::input_error& error) {
        options_.log.warning("keeping the old token: {}", error.what());
      }
    }
    return server_.token;
  }

  endpoint server_;
  std::string authority_ = server_.authority();
  client_options options_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> keep_running_{io_.get_executor()};
  asio::steady_timer timer_{io_};
  connector connector_;
  dispatcher dispatcher_;
  model::write_permit permit_;
  model::readings readings_;
  std::deque<idle_connection> idle_; ///< The most recently used is last.
  std::vector<finished_job> results_;
  bool is_stream_behind_ = false;
  model::instant token_read_at_ = now();
  model::instant next_complaint_;
  std::thread thread_;
};

class client::stream_handle final : public stream {
public:
  stream_handle(loop& owner, connection::handler on_piece) : loop_(&owner), on_piece_(std::move(on_piece)) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): it throws only if memory has run out.
  ~stream_handle() override { with_line(&connection::close); }

  void get(std::string target) override {
    loop_->post([owner = loop_, line = line_, target = std::move(target), on_piece = on_piece_] {
      owner->get(*line, target, on_piece);
    });
  }

  void resume() override { with_line(&connection::resume); }

private:
  void with_line(void (connection::*action)()) {
    loop_->post([line = line_, action] {
      if (*line)
        std::invoke(action, **line);
    });
  }

  loop* loop_;
  connection::handler on_piece_;
  /// Only the client's thread looks inside.
  std::shared_ptr<std::shared_ptr<connection>> line_ = std::make_shared<std::shared_ptr<connection>>();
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
