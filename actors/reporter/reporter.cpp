#include "usher/actors/reporter/reporter.hpp"

#include "usher/apiclient/writes/group_status.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/model/base/overloaded.hpp"

#include <algorithm>
#include <utility>

namespace usher::actors {
namespace {

using namespace std::chrono_literals;

constexpr unsigned max_tries = 12;
/// Fewer, as the preemptor waits meanwhile, and the choice of victims goes stale.
constexpr unsigned max_eviction_tries = 4;
/// While this many writes of a line wait for another try the server is in trouble, and no more are sent.
constexpr std::size_t max_retries = 256;

std::string describe(const model::write& what) {
  return std::visit(
    model::overloaded{[](const model::record_event& event) {
                        return fmt::format("an Event about {}/{}", event.pod.namespace_name, event.pod.name);
                      },
                      [](const model::amend_object& patch) { return "to the " + patch.base->key.text(); },
                      [](const model::read_object& read) { return read.key.text(); },
                      [](const model::delete_extended_claim& deletion) {
                        return "the deletion of the ResourceClaim " + deletion.claim;
                      },
                      [](const model::api_call& call) { return call.path; },
                      [](const model::read_moves& read) { return read.place.name; },
                      [](const model::store_moves& moves) { return moves.place.name; },
                      [](const auto& other) { return "to the pod " + other.pod->full_name(); }},
    what);
}

/// Whether the write was refused because the Event was, or was not, there already. Then it is turned round.
bool switch_verb(model::write& what, int status) {
  auto* event = std::get_if<model::record_event>(&what);
  if (event == nullptr || event->count == 1 || status != (event->exists ? 404 : 409))
    return false;
  event->exists = !event->exists;
  return true;
}

/// A server that is starting denies usher's role every right. Nothing else would write the condition before
/// the pod's next attempt, which may be minutes away. What admission forbids is final.
bool may_be_allowed_later(const model::write& what, const model::write_result& result) {
  return std::holds_alternative<model::mark_unscheduled>(what) && result.status == 403 &&
         result.message.find("is forbidden: User ") != std::string::npos;
}

bool is_move_step(const model::write& what) {
  return concerns_stored_moves(what) || std::holds_alternative<model::evict_pod>(what);
}

rewrite_queue::news news_in(const model::mark_unscheduled& condition) {
  using enum rewrite_queue::news;
  const auto& shown = condition.pod->failure;
  if (condition.nominated_node != condition.pod->nominated_node)
    return nomination;
  if (shown.reason.empty())
    return first_failure;
  return shown.reason == condition.failure.reason &&
             differ_only_in_counts(shown.message, condition.failure.message)
           ? counts
           : causes;
}

std::size_t call_bytes(const model::write& what) {
  const auto* call = std::get_if<model::api_call>(&what);
  return call == nullptr ? 0 : call->path.size() + call->body.size();
}

} // namespace

bool reporter::line::has_room() const {
  return in_flight < window && retrying < max_retries;
}

void reporter::receive(messages::reports batch, model::timestamp wall_time, model::instant now) {
  for (const auto& uid : batch.settled) {
    waiting_conditions_.erase(uid);
    condition_turns_.remove(uid);
  }
  for (auto& condition : batch.conditions) {
    condition.when = wall_time;
    enqueue_condition(std::move(condition));
  }
  for (auto& write : batch.writes) {
    if (auto* event = std::get_if<model::record_event>(&write);
        event != nullptr && event->first_seen == model::timestamp{})
      batch.events.push_back(std::move(*event));
    else
      enqueue({.write = std::move(write), .is_from_plugin = true});
  }
  for (const auto& [group, status] : batch.groups)
    enqueue(job{apiclient::call_to_set_status(*group, status, wall_time)});
  for (auto& each : batch.evictions)
    enqueue(job{model::mark_preempted{each.victim, each.preemptor, wall_time, each.cause}, 0,
                std::make_shared<const messages::eviction>(each)});
  for (auto& each : batch.move_steps)
    enqueue(job{std::move(each)});
  record(std::move(batch.events), wall_time, now);
}

void reporter::record(std::vector<model::record_event> events, model::timestamp wall_time,
                      model::instant now) {
  for (auto& event : events) {
    // The time is part of the name, and `kubectl describe` sorts by it.
    event.first_seen = event.last_seen = last_stamp_ = std::max(wall_time, last_stamp_ + 1us);
    if (auto due = series_.observe(std::move(event), now))
      enqueue(job{std::move(*due)});
  }
  drop_excess();
}

messages::evictions_ended reporter::receive(const messages::writes_finished& finished,
                                            model::timestamp wall_time, model::instant now) {
  messages::evictions_ended ended;
  for (const auto ticket : finished.slow) {
    auto& work = in_flight_.at(ticket);
    if (auto& from = line_of(work); from.slow < most_slow_writes) {
      work.is_slow = true;
      ++from.slow;
      --from.in_flight;
    }
  }
  for (const auto& [ticket, result] : finished.results) {
    auto work = std::move(in_flight_.at(ticket));
    in_flight_.erase(ticket);
    --(std::exchange(work.is_slow, false) ? line_of(work).slow : line_of(work).in_flight);
    const bool may_retry = work.tries < (work.eviction ? max_eviction_tries : max_tries);
    if (is_move_step(work.write) && !work.is_from_plugin) {
      ended.move_steps.emplace_back(std::move(work.write), result);
    } else if (result.succeeded()) {
      events_written_ += &line_of(work) == &events_ ? 1 : 0;
      if (work.eviction)
        take_next_step(work, wall_time, now, ended);
    } else if (may_retry && switch_verb(work.write, result.status)) {
      enqueue(std::move(work));
    } else if (may_retry && (result.transient() || may_be_allowed_later(work.write, result))) {
      ++line_of(work).retrying;
      retries_.emplace(now + model::back_off(200ms, 10s, work.tries), std::move(work));
    } else {
      if (work.eviction && result.status != 404)
        ended.spared.push_back(work.eviction->victim->uid);
      // It is routine that the pod or the PodGroup is gone or has changed, or is now another leader's
      // business. A plugin's own request is about neither, and most likely has a wrong path.
      const bool is_own = !work.is_from_plugin || !std::holds_alternative<model::api_call>(work.write);
      if ((is_own && (result.status == 404 || result.status == 409)) || result.withheld)
        log_.info(3, "did not write {}: {}", describe(work.write), result.message);
      else
        log_.error("cannot write {}: {}", describe(work.write), result.message);
    }
  }
  return ended;
}

void reporter::take_next_step(const job& done, model::timestamp wall_time, model::instant now,
                              messages::evictions_ended& ended) {
  const auto& [victim, preemptor, node, cause] = *done.eviction;
  if (std::holds_alternative<model::mark_preempted>(done.write)) {
    // It goes first, so that the earliest preemptor gets its room before the latest one's victims are marked.
    auto& waiting = evictions_.waiting;
    const auto is_deletion = [](const job& each) {
      return std::holds_alternative<model::delete_preempted>(each.write);
    };
    waiting.insert(std::ranges::find_if_not(waiting, is_deletion),
                   {model::delete_preempted{victim, preemptor}, 0, done.eviction});
    return;
  }
  if (victim->terminating)
    ended.marked.push_back(victim->uid);
  if (!cause.empty()) {
    record({{model::event_subject::of(*victim), model::event_reason::preempted, "Evicted: " + cause}},
           wall_time, now);
    return;
  }
  log_.info(2, "preempted {} on {} for {}", victim->full_name(), node, preemptor->full_name());
  model::record_event event{model::event_subject::of(*victim), model::event_reason::preempted,
                            fmt::format("Preempted by pod {} on node {}", preemptor->uid, node)};
  event.pod.scheduler_name = preemptor->spec.scheduler_name;
  event.related = std::make_shared<const model::event_subject>(model::event_subject::of(*preemptor));
  record({std::move(event)}, wall_time, now);
}

std::vector<messages::ticketed_write> reporter::advance(model::instant now) {
  series_.sweep(now);
  // A retry is older than any condition that waits for the same pod, so it must not replace that.
  for (; !retries_.empty() && retries_.begin()->first <= now; retries_.erase(retries_.begin())) {
    auto& work = retries_.begin()->second;
    --line_of(work).retrying;
    waiting_call_bytes_ += &line_of(work) == &calls_ ? call_bytes(work.write) : 0;
    queue_of(work).push_front(std::move(work));
  }

  std::vector<messages::ticketed_write> writes;
  for (auto* from : {&conditions_, &evictions_, &statuses_, &calls_, &events_}) {
    while (auto work = from->has_room() ? take(*from, now) : std::nullopt) {
      ++work->tries;
      ++from->in_flight;
      writes.push_back({++tickets_, work->write});
      in_flight_.emplace(tickets_, std::move(*work));
    }
  }
  return writes;
}

std::optional<reporter::job> reporter::take(line& from, model::instant now) {
  if (auto& queue = from.waiting.empty() ? from.yielding : from.waiting; !queue.empty()) {
    auto work = std::move(queue.front());
    queue.pop_front();
    waiting_call_bytes_ -= &from == &calls_ ? call_bytes(work.write) : 0;
    return work;
  }
  if (const auto uid = &from == &conditions_ ? condition_turns_.take(now) : std::nullopt)
    return job{std::move(waiting_conditions_.extract(*uid).mapped())};
  if (auto event = &from == &events_ ? series_.take_rewrite(now) : std::nullopt)
    return job{std::move(*event)};
  return std::nullopt;
}

std::optional<model::instant> reporter::next_deadline() const {
  std::optional<model::instant> soonest;
  for (const auto& due :
       {series_.next_sweep(), retries_.empty() ? std::nullopt : std::optional{retries_.begin()->first},
        conditions_.has_room() ? condition_turns_.next_due() : std::nullopt,
        events_.has_room() ? series_.next_rewrite() : std::nullopt})
    if (due)
      soonest = std::min(*due, soonest.value_or(*due));
  return soonest;
}

model::readings reporter::measure() const {
  namespace metrics = model::metrics;
  model::readings result;
  result.add(metrics::events_waiting, {},
             events_.waiting.size() + events_.yielding.size() + events_.in_flight + events_.slow +
               events_.retrying);
  result.add(metrics::events_written, {}, events_written_);
  result.add(metrics::events_dropped, {}, events_dropped_);
  result.add(metrics::plugin_writes_dropped, {}, calls_dropped_);
  return result;
}

reporter::line& reporter::line_of(const job& work) {
  if (std::holds_alternative<model::record_event>(work.write))
    return events_;
  if (work.is_from_plugin)
    return calls_;
  if (work.eviction || is_move_step(work.write))
    return evictions_;
  return std::holds_alternative<model::mark_unscheduled>(work.write) ? conditions_ : statuses_;
}

std::deque<reporter::job>& reporter::queue_of(const job& work) {
  const auto* event = std::get_if<model::record_event>(&work.write);
  const bool yields = event != nullptr && event->reason == model::event_reason::failed_scheduling;
  return yields ? events_.yielding : line_of(work).waiting;
}

void reporter::enqueue(job work) {
  waiting_call_bytes_ += &line_of(work) == &calls_ ? call_bytes(work.write) : 0;
  queue_of(work).push_back(std::move(work));
}

void reporter::enqueue_condition(model::mark_unscheduled condition) {
  const auto uid = condition.pod->uid;
  condition_turns_.add(uid, news_in(condition));
  waiting_conditions_[uid] = std::move(condition);
}

void reporter::drop_excess() {
  constexpr std::size_t between_warnings = 10'000;
  while (events_.waiting.size() + events_.yielding.size() > max_waiting_events) {
    (events_.yielding.empty() ? events_.waiting : events_.yielding).pop_front();
    if (events_dropped_++ % between_warnings == 0)
      log_.warning("Events arise faster than they can be written; {} dropped so far", events_dropped_);
  }
  while (calls_.waiting.size() > max_waiting_calls || waiting_call_bytes_ > max_waiting_call_bytes) {
    waiting_call_bytes_ -= call_bytes(calls_.waiting.front().write);
    calls_.waiting.pop_front();
    if (calls_dropped_++ % between_warnings == 0)
      log_.warning("plugins ask for writes faster than they can be made; {} dropped so far", calls_dropped_);
  }
}

} // namespace usher::actors
