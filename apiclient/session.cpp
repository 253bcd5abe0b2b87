#include "usher/apiclient/session.hpp"

#include "usher/apiclient/auth/proxy.hpp"
#include "usher/apiclient/transport/tunnel.hpp"
#include "usher/model/base/metrics.hpp"

namespace usher::apiclient {
namespace {

using namespace std::chrono_literals;

/// The client waits so much longer than the server was told to, so that it hears the server's verdict.
constexpr auto answer_grace = 2s;
constexpr auto between_slow_checks = 250ms;
/// Each costs a handshake for every watch.
constexpr auto between_reconnections = 4s;

std::shared_ptr<const endpoint> with_proxy(endpoint server) {
  server.proxy = choose_proxy(server, [](const char* name) { return std::getenv(name); });
  return std::make_shared<const endpoint>(std::move(server));
}

/// A gateway that routes by this header may not know the name with the scheme's own port.
std::string host_header(const endpoint& server) {
  const auto whole = server.authority();
  return server.port == (server.tls ? "443" : "80") ? whole.substr(0, whole.rfind(':')) : whole;
}

bool is_refused_by_a_failing_server(const response& answer) {
  return answer.status == 429 || answer.status >= 500;
}

} // namespace

session::session(event_loop& loop, endpoint server, client_options options)
  : loop_(&loop), server_(with_proxy(std::move(server))), options_(std::move(options)),
    authority_(server_->authority()),
    target_prefix_((is_forwarded(*server_) ? "http://" + host_header(*server_) : "") + server_->path_prefix),
    fixed_headers_(fmt::format("Host: {}\r\nUser-Agent: {}\r\n{}{}", host_header(*server_),
                               options_.user_agent, server_->impersonation,
                               is_forwarded(*server_) ? proxy_authorization(*server_->proxy) : "")),
    credentials_(*server_, options_.log,
                 {.post = [&loop](auto task) { loop.post(std::move(task)); },
                  .set_alarm = [this](model::instant when) { credentials_due_ = when; },
                  .on_new_tls =
                    [this] {
                      ++tls_epoch_;
                      reconnect(false);
                    }}),
    connections_(loop, server_, credentials_), dispatcher_(options_.rate, loop.spare_connections()) {}

event_loop::hooks session::hooks() {
  return {.on_alarm = [this] { alarm_ = model::instant::max(); },
          .after_round = [this] { return end_round(); }};
}

model::duration session::end_round() {
  if (const auto now = loop_->now(); now >= credentials_due_)
    credentials_.tend(now);
  const auto next_slow_check = protect_slow_writes();
  pump();
  for (auto& [on_result, result, body] : results_)
    on_result(std::move(result), std::move(body));
  results_.clear();
  const auto writes_end_at = await_last_writes();
  // An alarm that is too early costs one round, whereas moving it would cost a system call in each.
  const auto due =
    std::min({credentials_due_, next_slow_check, writes_end_at, dispatcher_.wake_at(), connections_.prune()});
  if (due < alarm_)
    loop_->set_alarm(alarm_ = due);
  return std::exchange(is_stream_behind_, false) ? 0s : dispatcher_.nap();
}

void session::set_permit(model::write_permit permit) {
  fence_.set_permit(permit, loop_->now());
  next_slow_check_ = {};
}

void session::stop_writing(std::function<void()> then) {
  fence_.release_lease();
  on_writes_ended_ = std::move(then);
}

model::readings session::measure() const {
  auto result = readings_;
  result.add(model::metrics::concurrency_limit, {}, dispatcher_.concurrency());
  result.of(model::metrics::writes_fenced);
  return result;
}

// -- Requests -----------------------------------------------------------------------------------------------

void session::submit(job work) {
  work.on_result = [this, on_result = std::move(work.on_result)](model::write_result result,
                                                                 std::string body) mutable {
    results_.push_back({std::move(on_result), std::move(result), std::move(body)});
  };
  dispatcher_.submit(std::move(work));
}

void session::pump() {
  for (;;) {
    const auto now = loop_->now();
    dispatcher_.pause_writes(fence_.has_lapsed(now));
    const auto work = dispatcher_.next(now);
    if (!work)
      return;
    send(*work);
  }
}

model::instant session::protect_slow_writes() {
  const auto now = loop_->now();
  if (!fence_.has_lease() || dispatcher_.is_idle())
    return model::instant::max();
  if (now < next_slow_check_)
    return next_slow_check_;
  const auto sent_by = fence_.endangered_if_sent_by(now);
  if (const auto since = dispatcher_.slow_since(); since && *since <= sent_by) {
    if (on_slow_writes_)
      on_slow_writes_();
    if (fence_.gives_full_time(now))
      dispatcher_.repeat_short_writes(sent_by);
  }
  return next_slow_check_ = now + between_slow_checks;
}

model::instant session::await_last_writes() {
  if (!on_writes_ended_)
    return model::instant::max();
  if (const auto until = dispatcher_.may_commit_until(); loop_->now() < until)
    return until;
  std::exchange(on_writes_ended_, nullptr)();
  return model::instant::max();
}

void session::send(sent_job work) {
  if (!fence_.allows(*work, loop_->now())) {
    finish(work, {.withheld = true});
    return;
  }
  if (!credentials_.is_ready()) {
    send_later(work);
    return;
  }
  const auto way = connections_.take();
  const auto compose_now = [this, work, tls_epoch = tls_epoch_] {
    work->generation = credentials_.generation();
    return can_sign(tls_epoch) ? compose(*work) : std::nullopt;
  };
  // The connection lives while it waits, so its own handler need not own it.
  const auto on_answer = [this, work, line = std::weak_ptr{way.line}, made_at = way.made_at,
                          epoch = way.epoch](response answer) {
    conclude(work, {line.lock(), made_at, epoch}, std::move(answer));
  };
  way.line->exchange(compose_now, work->limit + (work->lane == lane::express ? 0s : answer_grace), on_answer);
}

void session::send_later(sent_job work) {
  credentials_.when_ready(work->sent_at + work->limit, [this, work](const std::string& problem) {
    if (problem.empty())
      send(work);
    else
      finish(work, {.finished = true, .error = problem});
  });
}

/// The permit is checked again, as connecting takes time and the process may have been frozen meanwhile.
std::optional<std::string> session::compose(pending_job& work) {
  const auto now = loop_->now();
  if (!fence_.allows(work, now))
    return std::nullopt;
  const auto time = fence_.time_for(work, now);
  if (!time)
    return format(work.request);
  work.has_short_time = *time < work.limit;
  work.abandoned_at = now + *time;
  const char joint = work.request.path.find('?') == std::string::npos ? '?' : '&';
  return format(work.request, fmt::format("{}timeout={}ms", joint, *time / 1ms));
}

void session::conclude(sent_job work, pooled_connection way, response answer) {
  // A write's 5xx may be a webhook's, but nothing stands between the Lease and etcd.
  if (answer.sent && (answer.timed_out || (work->lane == lane::express && answer.status >= 500)))
    distrust(way, true);
  if (answer.status == 504)
    way.close();
  connections_.give_back(std::move(way));
  credentials_.answered(work->generation, answer.status);
  if (answer.withheld && fence_.allows(*work, loop_->now())) // Its credential lapsed while it was connecting.
    send_later(work);
  else
    finish(work, std::move(answer));
}

void session::finish(sent_job work, response answer) {
  const auto now = loop_->now();
  if (answer.withheld && fence_.has_lapsed(now)) {
    dispatcher_.put_back(work);
    return;
  }
  const auto& call = work->request;
  options_.log.info(6, "{} {}: {} {}", call.method, call.path, answer.status, answer.error);
  if (answer.withheld) {
    readings_.add(model::metrics::writes_fenced, {}, 1);
  } else {
    count(call.method, answer.status);
    readings_.of(model::metrics::request_duration, {authority_, call.method}).observe(now - work->sent_at);
  }
  if (!answer.sent && !answer.withheld && now >= next_complaint_) {
    next_complaint_ = now + 5s;
    options_.log.warning("cannot reach {}: {}", options_.peer, answer.error);
  }
  dispatcher_.finish(work, std::move(answer), now);
}

// -- Streams ------------------------------------------------------------------------------------------------

void session::get(const stream_ptr& state, stream_request wanted) {
  if (state->gets++ == 0)
    streams_.push_back(state);
  state->request = std::move(wanted);
  state->has_status = false;
  if (state->request.wants_new_connection)
    state->way.close();
  if (credentials_.is_ready())
    start(*state);
  else
    start_later(state);
}

void session::close(const stream_ptr& state) {
  ++state->gets;
  state->way.close();
  std::erase(streams_, state);
}

/// The state outlives its connection's handlers, as `close` ends those.
void session::start(stream_state& state) {
  if (!connections_.is_fit(state.way)) {
    state.way.close();
    state.way = connections_.make();
  }
  const auto compose_now = [this, &state, tls_epoch = tls_epoch_] {
    state.generation = credentials_.generation();
    const request call{.method = "GET", .path = state.request.target, .accept = state.request.accept};
    return can_sign(tls_epoch) ? std::optional{format(call)} : std::nullopt;
  };
  const auto line = state.way.line;
  line->stream(compose_now, state.request.silence_limit, [this, &state](response piece) {
    if (piece.status == 0 && (piece.withheld || piece.error.empty())) // We have cut it ourselves.
      start_later(state.shared_from_this());
    else
      hand_over(state, std::move(piece));
  });
}

void session::start_later(const stream_ptr& state) {
  state->way.close();
  credentials_.when_ready(loop_->now() + state->request.silence_limit,
                          [this, state, gets = state->gets](const std::string& problem) {
                            if (gets == state->gets && problem.empty())
                              start(*state);
                            else if (gets == state->gets)
                              hand_over(*state, {.finished = true, .error = problem});
                          });
  credentials_due_ = loop_->now(); // The loop's clock may not be theirs.
}

void session::hand_over(stream_state& state, response piece) {
  if (!std::exchange(state.has_status, true)) {
    count("GET", piece.status);
    if (piece.is_protobuf && options_.wants_protobuf)
      speaks_protobuf_ = true;
    credentials_.answered(state.generation, piece.status);
  }
  if (piece.finished && piece.sent && piece.timed_out) {
    distrust(state.way, false);
  } else if (piece.finished && state.way.line && is_refused_by_a_failing_server(piece)) {
    state.way.line->avoid_its_address();
    state.way.close();
  }
  is_stream_behind_ |= piece.body.size() >= connection::read_ahead;
  state.on_piece(std::move(piece));
}

// -- Both ---------------------------------------------------------------------------------------------------

void session::distrust(const pooled_connection& way, bool cuts_lists) {
  if (way.line)
    way.line->avoid_its_address();
  if (loop_->now() < next_reconnection_)
    return;
  next_reconnection_ = loop_->now() + between_reconnections;
  if (!streams_.empty())
    options_.log.info(1, "{} may be failing, so every watch connects again", options_.peer);
  reconnect(cuts_lists);
}

/// Writes under way may finish, since cutting them would leave doubt, and so may lists that have begun to
/// arrive. A watch ends as if the server had ended it, so it resumes at once.
void session::reconnect(bool cuts_lists) {
  connections_.retire_all();
  for (const auto& state : streams_)
    if (const auto line = state->way.line;
        line && (state->request.is_watch || (cuts_lists && !state->has_status)))
      line->cut_short();
}

void session::count(const std::string& method, int status) {
  readings_.add(model::metrics::requests,
                {status == 0 ? "<error>" : std::to_string(status), authority_, method}, 1);
}

std::string session::format(const request& call, std::string_view more_query) const {
  const auto accept = call.accept == protobuf_or_json && !options_.wants_protobuf ? json_type : call.accept;
  auto bytes = fmt::format("{} {}{}{} HTTP/1.1\r\n{}Accept: {}\r\n{}", call.method, target_prefix_, call.path,
                           more_query, fixed_headers_, accept, credentials_.authorization());
  if (call.method != "GET")
    bytes += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n", call.content_type, call.body.size());
  return bytes.append("\r\n").append(call.body);
}

} // namespace usher::apiclient
