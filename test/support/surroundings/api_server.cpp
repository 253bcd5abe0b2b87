#include "usher/test/support/surroundings/api_server.hpp"

#include "usher/test/support/surroundings/object_writes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace usher::test {
namespace {

using namespace std::chrono_literals;
using apiclient::response;

constexpr model::duration longest_read = 60s;
constexpr model::duration longest_write = 34s;
/// A server may return fewer objects than the limit. So a small cluster has several pages.
constexpr std::size_t largest_page = 40;

response plain_not_found() {
  return {.status = 404, .body = "404 page not found\n", .finished = true};
}

bool is_selected(const revision& each, const api_request& request) {
  if (each.plural != request.plural ||
      (!request.namespace_name.empty() && each.at("/metadata/namespace") != request.namespace_name))
    return false;
  const auto fields = request.parameter("fieldSelector");
  for (std::string_view rest = fields; !rest.empty();) {
    auto value = take_until(rest, ",");
    const auto field = take_until(value, "=");
    if (field == "status.phase!" ? each.at("/status/phase") == value : each.at("/metadata/name") != value)
      return false;
  }
  const auto label = request.parameter("labelSelector");
  return label.empty() || each.object.at("metadata").at("labels").as_object().contains(label);
}

/// The list or watch from which a scheduler knows the pods.
bool is_for_all_pods(const api_request& request) {
  return request.plural == "pods" &&
         request.parameter("fieldSelector").starts_with("status.phase!=Succeeded");
}

std::string watch_event(std::string_view type, std::string_view object) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object);
}

} // namespace

api_server::api_server(int number, scene& shared, object_store& store, auditor& checks)
  : number_(number), scene_(&shared), store_(&store), auditor_(&checks), apis_(shared) {}

void api_server::receive(const std::shared_ptr<client_end>& from, std::string_view bytes) {
  const auto each = std::make_shared<call>(call{api_request{bytes}, from});
  auto& request = each->request;
  if (scene_->planted == server_flaw::timeout_is_stripped)
    request.query.erase("timeout");
  if (scene_->planted == server_flaw::limit_is_stripped)
    request.query.erase("limit");
  scene_->trace("process {} to server {}: {} {}", from->owner().number, number_, request.method,
                request.target);
  auditor_->note_request(from->owner(), request, is_for_all_pods(request));
  each->deadline = scene_->time.now() + time_for(request);

  if (breaks_off())
    from->hang_up();
  else if (auto refusal = refusal_of(*each))
    send(*each, std::move(*refusal));
  else if (request.plural.empty())
    send(*each, {.status = 200, .body = apis_.document_for(request), .finished = true});
  else if (request.query.contains("sendInitialEvents"))
    stream_list(each);
  else if (request.is_watch())
    handle_watch(each);
  else if (request.is_list())
    handle_list(each);
  else
    handle_object(each);
}

model::duration api_server::time_for(const api_request& request) const {
  const auto longest = request.method != "GET" ? longest_write
                       : request.is_list()     ? scene_->faults.list_timeout.value_or(longest_read)
                                               : longest_read;
  if (scene_->planted == server_flaw::timeout_is_ignored)
    return longest;
  return std::min(longest, model::parse_duration(request.parameter("timeout")).value_or(longest));
}

std::optional<response> api_server::refusal_of(const call& each) {
  const auto& faults = scene_->faults;
  const auto because_of = [this](fault cause, response answer) {
    scene_->count(cause);
    answer.retry_after = answer.status == 429 ? std::optional{1s} : std::nullopt;
    return answer;
  };
  if (faults.has_no_route)
    return because_of(fault::gateway_without_route, plain_not_found());
  if (faults.is_starting)
    return because_of(fault::starting_server,
                      status_answer(403, R"(it is forbidden: User "usher" cannot do that)"));
  if (faults.refuses_events && each.request.plural == "events")
    return because_of(fault::refused_events, status_answer(429, "too many requests"));
  if (faults.seat_without_watches == each.client->owner().seat && each.request.is_watch())
    return because_of(fault::refused_watches, status_answer(faults.watch_refusal, "no watches"));
  return apis_.has(each.request) ? std::nullopt : std::optional{plain_not_found()};
}

bool api_server::breaks_off() {
  const bool does = scene_->faults.breaks_one_in > 0 && scene_->roll.one_in(scene_->faults.breaks_one_in);
  if (does)
    scene_->count(fault::broken_replies);
  return does;
}

void api_server::restart() {
  ++restarts_;
  watches_.clear();
  awaiting_etcd_.clear();
}

// -- One object ---------------------------------------------------------------------------------------------

void api_server::handle_object(const call_ptr& each) {
  const auto& faults = scene_->faults;
  const auto& request = each->request;
  auto delay = scene_->between(1ms, 8ms);
  const bool is_admitted =
    request.subresource == "binding"
      ? faults.webhook_takes_bindings
      : faults.webhook_takes_other_writes && request.plural == "pods" && request.method != "GET";
  if (is_admitted && faults.webhook_time > 0s &&
      (faults.webhook_namespace.empty() || faults.webhook_namespace == request.namespace_name ||
       scene_->planted == server_flaw::webhook_takes_all_namespaces)) {
    scene_->count(fault::slow_webhook);
    delay += faults.webhook_time;
    if (const auto action = std::exchange(scene_->on_next_slow_write, nullptr))
      action();
  }
  with_etcd(each, delay, [this, each] {
    if (!scene_->has_election && each->client->has_owner_ended())
      return;
    if (scene_->planted == server_flaw::conditions_are_dropped && each->request.subresource == "status") {
      send(*each, status_answer(200, ""));
      return;
    }
    const auto version = store_->version();
    auto answer = apply_to_object(*store_, each->request);
    if (store_->version() > version) {
      auditor_->note_commit(each->client->owner(), store_->at(version + 1));
      if (!each->client->is_open())
        scene_->count("commits that nobody waited for");
      if (each->request.method == "DELETE") // As its kubelet would.
        scene_->time.after(200ms, [store = store_, key = each->request.key()] { store->erase("pods", key); });
    }
    send(*each, std::move(answer));
  });
}

// -- Lists --------------------------------------------------------------------------------------------------

void api_server::handle_list(const call_ptr& each) {
  const auto& request = each->request;
  const auto wanted = request.parameter("resourceVersion");
  const auto token = request.parameter("continue");
  const bool is_probe = request.parameter("limit") == "1" && token.empty() && !is_for_all_pods(request);
  if (wanted == "0" || (is_probe && scene_->planted == server_flaw::probes_need_no_etcd)) {
    each->request.query.erase("limit"); // The cache ignores it.
    send_page(*each, cached_version_, "");
    return;
  }
  std::string_view rest = token;
  auto version = token.empty() ? store_->version() : std::stoul(std::string{take_until(rest, " ")});
  if (version < store_->oldest_version()) {
    scene_->count("lists that were too old");
    send(*each, status_answer(410, "the continue token is too old"));
    return;
  }
  if (scene_->planted == server_flaw::consistent_lists_lag && token.empty())
    version -= std::min<std::size_t>(version - store_->oldest_version(), 100);

  auto delay = scene_->between(1ms, 20ms);
  if (const auto timeout = scene_->faults.list_timeout; timeout && is_for_all_pods(request)) {
    const auto all = store_->list("pods", version).size();
    const auto page = std::min({all, largest_page, std::stoul(request.parameter("limit"))});
    delay += 2 * *timeout * page / std::min(all, largest_page);
    if (delay >= *timeout)
      scene_->count(fault::slow_lists);
  }
  with_etcd(each, delay,
            [this, each, version, after = std::string{rest}] { send_page(*each, version, after); });
}

void api_server::send_page(call& each, std::size_t version, const std::string& after_key) {
  const auto& request = each.request;
  const auto limit = request.query.contains("limit")
                       ? std::min(largest_page, std::stoul(request.parameter("limit")))
                       : SIZE_MAX;
  std::vector<std::string_view> items;
  std::string_view last_key = after_key;
  bool has_more = scene_->planted == server_flaw::pages_never_end && is_for_all_pods(request);
  for (const auto* object : store_->list(request.plural, version)) {
    if (object->key <= after_key || !is_selected(*object, request))
      continue;
    if (items.size() == limit) {
      has_more = true;
      break;
    }
    items.push_back(object->text);
    last_key = object->key;
  }
  if (has_more)
    scene_->count("pages before the last");
  auto body =
    fmt::format(R"({{"kind":"List","metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                version, has_more ? fmt::format("{} {}", version, last_key) : "", fmt::join(items, ","));
  send(each, {.status = 200, .body = std::move(body), .finished = true},
       [this, version, has_more, is_pods = is_for_all_pods(request), reader = each.client->owner()] {
         if (is_pods)
           auditor_->note_page_of_pods(reader, has_more ? std::nullopt : std::optional{version});
       });
}

// -- Watches ------------------------------------------------------------------------------------------------

void api_server::handle_watch(const call_ptr& each) {
  each->watched_up_to = std::stoul(each->request.parameter("resourceVersion"));
  if (each->watched_up_to < store_->oldest_version()) {
    scene_->count("watches that were too old");
    const auto error = watch_event("ERROR", status_answer(410, "too old resource version").body);
    send(*each, {.status = 200, .body = error, .finished = true});
    return;
  }
  watches_.push_back(each);
  send(*each, {.status = 200});
  send_changes(*each);
  scene_->time.after(std::stoi(each->request.parameter("timeoutSeconds")) * 1s, [this, each] {
    std::erase(watches_, each);
    if (!has_etcd() && each->client->is_open())
      scene_->count(scene_->faults.server_out_of_turn ? fault::etcd_lost_and_noticed
                                                      : fault::etcd_lost_unnoticed);
    const auto bookmark = fmt::format(R"({{"metadata":{{"resourceVersion":"{}"}}}})", each->watched_up_to);
    send(*each, {.status = 200, .body = watch_event("BOOKMARK", bookmark), .finished = true});
  });
}

/// The watch that would follow the objects is left out, as usher cuts it.
void api_server::stream_list(const call_ptr& each) {
  // The flaws and the time-outs of lists are those of pages.
  if (!scene_->streams_lists || scene_->planted != server_flaw::none || scene_->faults.list_timeout) {
    send(*each, status_answer(422, "sendInitialEvents is forbidden"));
    return;
  }
  const auto send_all = [this, each](std::size_t version) {
    std::string lines;
    for (const auto* object : store_->list(each->request.plural, version))
      lines += is_selected(*object, each->request) ? watch_event("ADDED", object->text) : "";
    lines += watch_event(
      "BOOKMARK",
      fmt::format(
        R"({{"metadata":{{"resourceVersion":"{}","annotations":{{"k8s.io/initial-events-end":"true"}}}}}})",
        version));
    scene_->count("lists that were streamed");
    send(*each, {.status = 200, .body = std::move(lines)},
         [this, version, is_pods = is_for_all_pods(each->request), reader = each->client->owner()] {
           if (is_pods)
             auditor_->note_page_of_pods(reader, version);
         });
  };
  if (each->request.parameter("resourceVersion") == "0")
    send_all(cached_version_);
  else
    with_etcd(each, scene_->between(1ms, 20ms), [this, send_all] { send_all(store_->version()); });
}

void api_server::send_changes(call& watch) {
  std::string lines;
  while (watch.watched_up_to < cached_version_) {
    const auto& change = store_->at(++watch.watched_up_to);
    if (!is_selected(change, watch.request) ||
        (change.is_deleted && scene_->planted == server_flaw::watches_skip_deletions))
      continue;
    lines += watch_event(change.is_deleted          ? "DELETED"
                         : change.before != nullptr ? "MODIFIED"
                                                    : "ADDED",
                         change.text);
  }
  if (lines.empty())
    return;
  send(watch, {.status = 200, .body = std::move(lines)},
       [this, is_pods = is_for_all_pods(watch.request), reader = watch.client->owner(),
        version = watch.watched_up_to] {
         if (is_pods)
           auditor_->note_changes_of_pods(reader, version);
       });
}

void api_server::catch_up() {
  if (!has_etcd())
    return;
  cached_version_ = store_->version();
  std::erase_if(watches_, [](const call_ptr& each) { return !each->client->is_open(); });
  for (const auto& each : watches_)
    send_changes(*each);
  for (auto& each : std::exchange(awaiting_etcd_, {}))
    scene_->time.after(scene_->between(1ms, 500ms), std::move(each));
}

// -- Answers ------------------------------------------------------------------------------------------------

void api_server::with_etcd(const call_ptr& each, model::duration delay, const std::function<void()>& action) {
  const auto time_out = [this, each] { send(*each, status_answer(504, "request did not complete in time")); };
  const auto time_left = each->deadline - scene_->time.now();
  if (delay >= time_left) {
    scene_->time.after(time_left, time_out);
    return;
  }
  const auto in_time = [this, each, action, life = restarts_] {
    if (life == restarts_ && !each->is_over)
      action();
  };
  scene_->time.after(delay, [this, in_time, time_out, rest = time_left - delay] {
    if (has_etcd()) {
      in_time();
      return;
    }
    awaiting_etcd_.emplace_back(in_time);
    scene_->time.after(rest, time_out);
  });
}

void api_server::send(call& each, response piece, std::function<void()> on_arrival) {
  if (each.is_over)
    return;
  each.is_over = piece.finished;
  if (piece.status >= 300)
    scene_->trace("server {} to process {}: {} for {}", number_, each.client->owner().number, piece.status,
                  each.request.target);
  if (!breaks_off()) {
    each.client->send(std::move(piece), std::move(on_arrival));
    return;
  }
  each.is_over = true;
  piece.finished = false;
  piece.body.resize(piece.body.size() / 2);
  if (scene_->roll.one_in(2))
    each.client->send(std::move(piece), {});
  each.client->hang_up();
}

} // namespace usher::test
