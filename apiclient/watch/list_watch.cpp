#include "usher/apiclient/watch/list_watch.hpp"

namespace usher::apiclient {

using namespace std::chrono_literals;

namespace {

// HTTP/1.1 has no ping, so a stalled watch shows only by outlasting its own time-out. Hence that is short.
constexpr auto shortest_watch = 15s;
constexpr auto watch_spread = 10s;
constexpr auto watch_grace = 5s;
/// To show that watches work. It has to fit between two reconnections of the client.
constexpr auto short_watch = 2s;
/// A server gives up on a list after a minute.
constexpr auto list_silence = 70s;
/// A consistent list hangs on a server without etcd. If one is silent for so long, probes find a better
/// server, and only then does it get its whole time.
constexpr auto first_list_silence = 10s;
constexpr unsigned most_probes_before_list = 4;
/// For a probe or a discovery document, as for a renewal of the Lease.
constexpr auto brief_silence = 5s;
/// A watch that has been quiet for so long is probed when it ends.
constexpr auto vital_quiet = 10s;
constexpr auto other_quiet = 45s;
/// For so long after an API has been installed, its objects have no effect.
constexpr auto between_looks = 5s;
constexpr auto between_confirmations = 500ms;
constexpr auto between_warnings = 30s;
/// It is cut as soon as it has had every object.
constexpr auto longest_stream = 600s;
constexpr std::size_t longest_document = 4 << 20;

list_failure failure_of(const response& whole) {
  return {whole.ok() ? 0 : whole.status, whole.problem(), whole.retry_after.value_or(0s)};
}

/// Of a probe's answer. Empty if it has none.
std::string version_in(const response& whole) {
  try {
    return model::json_parser{}.parse(whole.body)["metadata"]["resourceVersion"].string();
  } catch (const model::input_error&) {
    return "";
  }
}

/// Whether the request was turned away before the server looked at what it asked for.
bool was_not_considered(int status) {
  return status == 0 || status == 401 || status == 429 || status == 502 || status == 503;
}

} // namespace

list_watch::list_watch(collection source, model::logger log, std::uint32_t seed)
  : source_(std::move(source)), log_(std::move(log)), random_(seed),
    reader_(source_.read_whole, !source_.poll_interval, source_.protobuf),
    discovery_(source_.add_on.empty() ? source_.path : source_.add_on) {
  start_afresh(freshness::cached);
}

void list_watch::start_afresh(freshness wanted) {
  is_awaited_ = wanted == freshness::consistent;
  failures_ = costly_failures_ = probes_before_list_ = 0;
  version_ = std::string{wanted == freshness::cached && !source_.poll_interval ? "0" : ""};
  next_page_.clear();
  most_listed_ = 0;
  choose_listing();
  // Any account may read discovery documents, so a cluster without the add-on sees no forbidden request.
  step_ = is_absent_ || (!source_.add_on.empty() && !has_listed_) ? step::discover : step::list;
  discovery_.begin(0, is_absent_);
}

void list_watch::catch_up(std::string version, object_listener& listener) {
  const bool is_watching = step_ == step::watch || (step_ == step::probe && probes_before_list_ == 0);
  const bool is_there = !version.empty() && !model::is_older(version_, version);
  if (!is_watching || !(is_there || source_.can_wait_for_watch)) {
    start_afresh(freshness::consistent);
    return;
  }
  step_ = version.empty() ? step::catch_up : step::watch;
  if (version.empty())
    return;
  require_version(std::move(version));
  listener.list_postponed();
}

void list_watch::require_version(std::string version) {
  must_reach_ = model::is_older(version_, version) ? std::move(version) : "";
}

void list_watch::choose_listing() {
  const bool may_use_cache = source_.can_wait_for_watch && version_.empty() && !has_listed_ && !lags();
  listing_ = source_.streams_lists ? listing::stream : may_use_cache ? listing::count : listing::pages;
}

// -- Requests -----------------------------------------------------------------------------------------------

stream_request list_watch::next_request(model::instant now) {
  started_at_ = now;
  current_at_ = current_at_.value_or(now);
  reader_.begin();
  std::exchange(body_, {});
  has_begun_ = false;
  if (step_ == step::watch && is_probe_due(now))
    step_ = step::probe;

  stream_request result{.silence_limit = brief_silence,
                        .wants_new_connection = std::exchange(wants_new_connection_, false)};
  if (step_ == step::discover) {
    result.target = discovery_.target();
  } else if (step_ == step::find_version) {
    result.target = version_search_.value().target();
  } else if (step_ == step::probe || step_ == step::catch_up) {
    result.target = source_.probe;
  } else if (step_ == step::watch) {
    const auto span =
      is_in_doubt_ ? short_watch : shortest_watch + std::chrono::seconds{random_() % watch_spread.count()};
    result.target = selected({{"resourceVersion", version_},
                              {"watch", "true"},
                              {"allowWatchBookmarks", "true"},
                              {"timeoutSeconds", std::to_string(span.count())}});
    result.silence_limit = span + watch_grace;
    result.is_watch = true;
  } else if (listing_ == listing::stream) {
    is_consistent_ = version_.empty();
    result.target = selected({{"resourceVersion", version_},
                              {"resourceVersionMatch", "NotOlderThan"},
                              {"watch", "true"},
                              {"sendInitialEvents", "true"},
                              {"allowWatchBookmarks", "true"},
                              {"timeoutSeconds", std::to_string(longest_stream.count())}});
  } else if (listing_ == listing::count) {
    result.target = source_.path + "?limit=1"; // With a selector, the server would not count the rest.
  } else {
    is_consistent_ = next_page_.empty() ? version_.empty() : is_consistent_;
    // Beside a limit, a version with no match would ask for exactly that version.
    const auto version = next_page_.empty() ? version_ : "";
    result.target =
      selected({{"continue", next_page_},
                {"resourceVersion", version},
                {"resourceVersionMatch", version.empty() || version == "0" ? "" : "NotOlderThan"},
                {"limit", std::to_string(page_size_.current())}});
    // Scheduling waits for the first try at an add-on, and the server behind a polled API may hang.
    const bool is_first_poll =
      source_.poll_interval && !source_.add_on.empty() && !has_listed_ && failures_ == 0;
    result.silence_limit = is_list_on_trial() || is_first_poll ? first_list_silence : list_silence;
  }
  if (source_.protobuf != nullptr &&
      (step_ == step::watch || (step_ == step::list && listing_ != listing::count)))
    result.accept = protobuf_or_json;
  return result;
}

std::string
list_watch::selected(std::initializer_list<std::pair<std::string_view, std::string_view>> query) const {
  std::string target = source_.path;
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty())
      target += fmt::format("{}{}={}", target.size() == source_.path.size() ? '?' : '&', key, escape(value));
  };
  add("fieldSelector", source_.field_selector);
  add("labelSelector", source_.label_selector);
  for (const auto& [key, value] : query)
    add(key, value);
  return target;
}

/// A probe shows nothing unless watches work, and must not delay the return from a failure.
bool list_watch::is_probe_due(model::instant now) const {
  return !source_.probe.empty() && !is_in_doubt_ && failures_ == 0 &&
         now - current_at() >= (source_.is_vital ? vital_quiet : other_quiet);
}

bool list_watch::is_list_on_trial() const {
  return !source_.probe.empty() && version_.empty() && next_page_.empty() && !has_list_hung_;
}

// -- Answers ------------------------------------------------------------------------------------------------

std::optional<model::duration> list_watch::consume(const response& piece, object_listener& listener,
                                                   model::instant now) {
  if (piece.status == 200 && step_ == step::list && listing_ != listing::count)
    return listing_ == listing::stream ? read_stream(piece, listener, now) : read_page(piece, listener, now);
  if (piece.status == 200 && step_ == step::watch)
    return read_watch(piece, listener, now);
  body_.append(piece.body, 0, longest_document - body_.size());
  if (!piece.finished && body_.size() < longest_document)
    return std::nullopt;
  auto whole = piece;
  whole.body = std::move(body_);
  if (step_ == step::list && listing_ != listing::pages)
    return listing_ == listing::stream ? give_up_on_stream(failure_of(whole)) : read_count(whole);
  if (step_ == step::catch_up)
    return read_catch_up(whole, listener);
  return step_ == step::probe          ? read_probe(whole, now)
         : step_ == step::discover     ? read_discovery(whole, listener, now)
         : step_ == step::find_version ? read_version_search(whole, listener, now)
                                       : read_refusal(whole, listener, now);
}

std::optional<model::duration> list_watch::read_page(const response& piece, object_listener& listener,
                                                     model::instant now) {
  if (!std::exchange(has_begun_, true) && next_page_.empty()) {
    listed_ = 0;
    listener.list_started();
  }
  const auto cause = reader_.read_page(piece, listener);
  note_progress(now);
  if (cause)
    return retry_list(*cause, listener, now);
  if (!piece.finished)
    return std::nullopt;

  failures_ = 0;
  discovery_.forget_refusals();
  listed_ += reader_.objects();
  next_page_ = reader_.next_page();
  if (!next_page_.empty()) {
    current_at_ = reader_.objects() == 0 ? now : current_at_; // A selector may leave a page empty.
    page_size_.arrived(reader_.bytes(), now - started_at_);
    return 0s;
  }
  return finish_list(listener, now);
}

std::optional<model::duration> list_watch::read_stream(const response& piece, object_listener& listener,
                                                       model::instant now) {
  if (!std::exchange(has_begun_, true)) {
    listed_ = 0;
    listener.list_started();
  }
  const auto cause = reader_.read_initial_events(piece, listener);
  note_progress(now);
  if (reader_.has_initial_events()) {
    failures_ = 0;
    discovery_.forget_refusals();
    return finish_list(listener, now);
  }
  if (!cause && !piece.finished)
    return std::nullopt;
  return give_up_on_stream(cause.value_or(list_failure{.problem = piece.error}));
}

/// Whatever has gone wrong, a plain list is next, which tells the causes apart.
model::duration list_watch::give_up_on_stream(const list_failure& cause) {
  log_.info(2, "the list of {} cannot be streamed: {}", source_.path, cause.problem);
  if (reader_.objects() > 0) // They may have been newer than our version, which the next list must not undo.
    version_.clear();
  wants_new_connection_ = has_begun_; // A proxy may close the connection of a watch that has ended.
  // 422 is for a server without the feature, and 500 for one whose etcd is too old for it.
  const bool may_work_later = cause.status != 400 && cause.status != 422 && cause.status != 500;
  source_.streams_lists = false;
  choose_listing();
  source_.streams_lists = may_work_later;
  listing_ = reader_.objects() > 0 ? listing::pages : listing_;
  return cause.retry_after;
}

/// A consistent list may cost the server several times as much as one from its cache, but a single page is
/// cheap, and leaves nothing to wait for.
model::duration list_watch::read_count(const response& whole) {
  listing_ = listing::pages;
  try {
    model::json_parser parser;
    const auto metadata = parser.parse_leniently(whole.ok() ? whole.body : "{}")["metadata"];
    if (metadata["remainingItemCount"].integer() >= static_cast<std::int64_t>(page_size::initial)) {
      must_reach_ = metadata["resourceVersion"].required_string();
      version_ = "0";
    }
  } catch (const model::input_error& error) {
    log_.info(2, "{} could not be counted: {}", source_.path, error.what());
  }
  return whole.retry_after.value_or(0s);
}

model::duration list_watch::read_catch_up(const response& whole, object_listener& listener) {
  const auto latest = whole.ok() ? version_in(whole) : "";
  if (latest.empty() || model::is_older(latest, version_)) {
    start_afresh(freshness::consistent);
    return whole.retry_after.value_or(0s);
  }
  step_ = step::watch;
  require_version(latest);
  listener.list_postponed();
  return 0s;
}

void list_watch::note_progress(model::instant now) {
  if (const auto count = listed_ + reader_.objects(); count > most_listed_) {
    most_listed_ = count;
    current_at_ = now;
  }
}

model::duration list_watch::finish_list(object_listener& listener, model::instant now) {
  step_ = source_.poll_interval ? step::list : step::watch;
  is_in_doubt_ = false;
  version_ = reader_.version();
  require_version(is_consistent_ ? "" : must_reach_);
  current_at_ = now;
  page_size_ = {};
  most_listed_ = 0;
  has_listed_ = true;
  choose_listing();
  is_absent_ = has_warned_of_absence_ = is_awaited_ = has_list_hung_ = false;
  if (source_.poll_interval) // No watch follows to show that the server is well again.
    costly_failures_ = 0;
  listener.list_finished();
  return source_.poll_interval.value_or(0s);
}

std::optional<model::duration> list_watch::read_watch(const response& piece, object_listener& listener,
                                                      model::instant now) {
  const auto objects_before = reader_.objects();
  const auto cause = reader_.read_watch(piece, listener);
  if (!reader_.version().empty())
    version_ = reader_.version();
  require_version(must_reach_);
  if (reader_.objects() > objects_before)
    current_at_ = now;
  if (!cause && !piece.finished)
    return std::nullopt;

  const bool has_worked = !reader_.version().empty() || now - started_at_ >= 1s;
  if (has_worked)
    failures_ = costly_failures_ = moves_ = 0;
  // A watch whose answer is held up looks like a quiet one, until it fails to end. So one that the client has
  // cut before its time shows nothing.
  is_in_doubt_ = piece.timed_out || (piece.withheld && reader_.version().empty());
  if (piece.timed_out)
    warn_of_doubt("it has not ended in time", now);
  if (cause || !has_worked)
    return retry_watch(cause.value_or(list_failure{.problem = "the watch ended at once"}), now);
  if (!piece.error.empty() &&
      !piece.timed_out) // As by a balancer that closes quiet connections. Nothing has been lost.
    log_.info(2, "resuming the watch of {}: {}", source_.path, piece.error);
  return 0s;
}

model::duration list_watch::read_probe(const response& whole, model::instant now) {
  const bool has_failed = !whole.error.empty() || whole.status == 429 || whole.status >= 500;
  if (probes_before_list_ > 0) {
    probes_before_list_ = has_failed ? probes_before_list_ - 1 : 0;
    step_ = probes_before_list_ > 0 ? step::probe : step::list;
    return has_failed ? pause_after(failure_of(whole), false, now) : 0s;
  }
  step_ = step::watch;
  if (has_failed) {
    is_in_doubt_ = true;
    warn_of_doubt(whole.problem(), now);
    return 0s;
  }
  // Another refusal says nothing about etcd, and the watch will meet it too if it matters.
  current_at_ = now;
  if (const auto latest = version_in(whole); !latest.empty() && model::is_older(latest, version_)) {
    log_.warning("{} has gone back to an earlier version, as after a restore; listing it again",
                 source_.path);
    step_ = step::list;
    version_.clear();
  }
  return 0s;
}

model::duration list_watch::read_refusal(const response& whole, object_listener& listener,
                                         model::instant now) {
  const auto cause = failure_of(whole);
  if (step_ == step::watch)
    return retry_watch(cause, now);
  if (whole.timed_out && whole.sent && is_list_on_trial()) {
    has_list_hung_ = true;
    probes_before_list_ = most_probes_before_list;
    step_ = step::probe;
    return pause_after(cause, false, now);
  }
  if (has_listed_ && cause.status == 404 && !source_.oldest_api_version.empty()) { // As after an upgrade.
    refusal_ = cause;
    return begin_version_search();
  }
  const bool may_be_absent = !source_.add_on.empty() || (source_.is_optional && !has_listed_);
  if (!may_be_absent || (cause.status != 403 && cause.status != 404))
    return retry_list(cause, listener, now);
  if (is_absent_ && has_warned_of_absence_ && !source_.add_on.empty())
    return count_as_empty(listener, now);
  // The stock roles grant nothing on an API that is switched off, and permission is checked first.
  refusal_ = cause;
  step_ = step::discover;
  discovery_.begin(cause.status, false);
  return 0s;
}

model::duration list_watch::read_discovery(const response& whole, object_listener& listener,
                                           model::instant now) {
  using enum discovery::finding;
  const auto found = discovery_.consume(whole, now);
  if (!found)
    return 0s;
  const auto refusal = std::exchange(refusal_, {});
  const bool is_add_on = !source_.add_on.empty();
  // What has been listed stands, unless a document says that the add-on is gone.
  if ((found == unserved || (found == forbidden && is_add_on)) && (!has_listed_ || discovery_.is_certain())) {
    if (found == forbidden && !std::exchange(has_warned_of_absence_, true))
      log_.warning("usher may not list {}, so those have no effect until it may", source_.path);
    if (found == unserved && is_add_on && source_.poll_interval && !is_absent_)
      log_.warning("the server does not serve {}, so those have no effect until it does", source_.path);
    if (is_add_on) {
      has_warned_of_absence_ = found == forbidden;
      return count_as_empty(listener, now);
    }
    return source_.oldest_api_version.empty() ? give_up_on_version(listener, now) : begin_version_search();
  }
  if (refusal.status != 0 || found == served)
    step_ = step::list;
  else
    discovery_.begin(0, is_absent_);
  if (refusal.status == 0 && found == served)
    return 0s;
  const list_failure doubt{whole.status, whole.ok() ? "discovery is not settled" : whole.problem(),
                           whole.retry_after.value_or(0s)};
  if (is_add_on || is_absent_)
    listener.list_postponed();
  if (found == unclear && whole.ok() && !discovery_.is_certain()) // It is about to be believed, and logged.
    return between_confirmations;
  return pause_after(refusal.status != 0 ? refusal : doubt, false, now);
}

// -- Other versions of the API -----------------------------------------------------------------------------

model::duration list_watch::begin_version_search() {
  version_search_.emplace(source_.path, source_.oldest_api_version);
  step_ = step::find_version;
  return 0s;
}

model::duration list_watch::read_version_search(const response& whole, object_listener& listener,
                                                model::instant now) {
  const auto found = version_search_.value().consume(whole);
  if (!found)
    return 0s;
  const auto refusal = std::exchange(refusal_, {});
  if (!found->api_version.empty()) {
    move_to_version(found->api_version, listener);
    // Servers of two releases behind one address could send it back and forth.
    return model::back_off(10ms, 5s, ++moves_);
  }
  if (has_listed_) { // What has been listed stands.
    step_ = step::list;
    return retry_list(refusal, listener, now);
  }
  if (found->is_clear)
    return give_up_on_version(listener, now);
  if (is_absent_)
    listener.list_postponed();
  begin_version_search();
  return pause_after(failure_of(whole), false, now);
}

void list_watch::move_to_version(const std::string& api_version, object_listener& listener) {
  const auto old_api = source_.path.substr(0, source_.path.rfind('/'));
  log_.info(0, "the API server does not serve {}, so usher reads it as {}", source_.path, api_version);
  for (auto* target : {&source_.path, &source_.probe})
    if (target->starts_with(old_api))
      target->replace(0, old_api.size(), "/apis/" + api_version);
  discovery_ = discovery{source_.path};
  source_.protobuf = nullptr;
  step_ = step::list;
  version_.clear();
  next_page_.clear();
  listener.served_as(api_version);
}

model::duration list_watch::give_up_on_version(object_listener& listener, model::instant now) {
  if (!std::exchange(has_warned_of_absence_, true))
    log_.warning("the API server does not serve {}, so it counts as empty", source_.path);
  return count_as_empty(listener, now);
}

// -- Failures -----------------------------------------------------------------------------------------------

model::duration list_watch::count_as_empty(object_listener& listener, model::instant now) {
  is_absent_ = true;
  has_listed_ = false;
  failures_ = 0;
  current_at_ = now;
  next_page_.clear();
  step_ = step::discover;
  discovery_.begin(0, true);
  listener.list_started();
  listener.unserved();
  if (has_warned_of_absence_ && !source_.add_on.empty())
    listener.forbidden();
  listener.list_finished();
  return between_looks;
}

model::duration list_watch::retry_list(const list_failure& cause, object_listener& listener,
                                       model::instant now) {
  if (!source_.add_on.empty() || is_absent_ || (source_.may_lag && has_listed_))
    listener.list_postponed();
  // A server's time-out shows as a 504 or a 500, or as an answer that breaks off, or that never comes.
  const bool is_too_large = cause.status == 504 || cause.status == 500 ||
                            (cause.status == 0 && (has_begun_ || now - started_at_ >= list_silence));
  const bool is_refused = was_not_considered(cause.status) || cause.status == 403 || cause.status == 404;
  // 410: our version or our place in the list is too old for the server, and 504: it is too new. A cache
  // ignores the limit. And part of a list may have been newer than our version, which the next must not undo.
  const bool was_consistent = version_.empty();
  if (is_too_large || !is_refused || has_begun_ || !next_page_.empty())
    version_.clear();
  if (is_too_large && page_size_.shrink())
    return pause_after(cause, false, now);
  if (cause.status == 410 && !next_page_.empty())
    page_size_ = {}; // Pages that had shrunk may have been too many to end in time.
  if (!is_too_large && !is_refused)
    next_page_.clear();
  if (cause.status == 410 && !was_consistent)
    return 0s;
  return pause_after(cause, is_too_large || !is_refused, now);
}

model::duration list_watch::retry_watch(const list_failure& cause, model::instant now) {
  if (was_not_considered(cause.status))
    return pause_after(cause, false, now);
  // Behind a balancer, another server may serve what this one does not.
  wants_new_connection_ = cause.status == 404;
  const bool is_first = costly_failures_ == 0;
  const auto delay = is_first && cause.status == 410 ? 0s : pause_after(cause, !is_first, now);
  costly_failures_ += is_first ? 1 : 0;
  step_ = step::list;
  return delay;
}

void list_watch::warn_of_doubt(std::string_view cause, model::instant now) {
  if (now < next_warning_)
    return;
  next_warning_ = now + between_warnings;
  log_.warning("cannot tell whether the watch of {} is current: {}", source_.path, cause);
}

model::duration list_watch::pause_after(const list_failure& cause, bool is_costly, model::instant now) {
  constexpr unsigned failures_in_a_minute = 60;
  ++failures_;
  const bool is_pressing = source_.is_vital || is_awaited_ || failures_ < failures_in_a_minute;
  auto least = is_costly ? model::back_off(400ms, is_awaited_ ? 2s : 15s, ++costly_failures_)
                         : model::back_off(100ms, is_pressing ? 600ms : 10s, failures_);
  if (source_.poll_interval && has_listed_) // A server that fails is asked no more often than a sound one.
    least = std::max(least, *source_.poll_interval);
  const auto delay = std::max(cause.retry_after, least + least * static_cast<int>(random_() % 1000) / 1000);
  if (failures_ <= 2 || now >= next_warning_) {
    next_warning_ = now + between_warnings;
    log_.warning("cannot {} {}: {}; trying again in {:.1f} s", step_ == step::watch ? "watch" : "list",
                 source_.path, cause.problem, std::chrono::duration<double>{delay}.count());
  }
  return delay;
}

} // namespace usher::apiclient
