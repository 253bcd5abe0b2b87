#include "usher/apiclient/dispatcher.hpp"

#include <algorithm>

namespace usher::apiclient {
namespace {

using namespace std::chrono_literals;

constexpr auto between_looks = 20ms;
constexpr auto events_lane = static_cast<std::size_t>(lane::events);

std::optional<model::duration> retry_delay(const response& answer, unsigned tries) {
  if (!answer.sent)
    return model::back_off(100ms, 1s, tries);
  if (answer.status == 429)
    return answer.retry_after.value_or(1s);
  return answer.status >= 500 ? answer.retry_after : std::nullopt;
}

/// An API server says in a Status that an object is gone. A gateway with no route finds nothing, and says so
/// in its own words. So does a server that lacks a whole API, which only a plugin or a read may run into.
bool has_found_no_server(const job& work, const response& answer) {
  const bool names_an_object =
    work.lane == lane::claims ||
    (work.request.method != "GET" && work.lane != lane::plugins && work.lane != lane::express);
  return answer.status == 404 && names_an_object && !answer.has_status_object();
}

model::instant last_chance_of(const pending_job& work) {
  return work.lane == lane::bindings || work.request.method == "GET" ? model::instant{} : work.abandoned_at;
}

std::string_view namespace_in(std::string_view path) {
  constexpr std::string_view before = "/namespaces/";
  const auto found = path.find(before);
  path.remove_prefix(found == path.npos ? path.size() : found + before.size());
  return path.substr(0, path.find('/'));
}

} // namespace

dispatcher::dispatcher(rate_limit limit, std::size_t spare_connections)
  : tokens_{token_bucket{limit}, token_bucket{limit}}, qps_(limit.qps),
    most_slow_(std::min(most_slow_writes, spare_connections)) {}

void dispatcher::set_rate(rate_limit limit) {
  tokens_.fill(token_bucket{limit});
  qps_ = limit.qps;
}

void dispatcher::submit(job work) {
  if (work.lane == lane::express) {
    express_waiting_.push_back({std::move(work)});
    return;
  }
  std::string namespace_name{namespace_in(work.request.path)};
  auto& queue = lane_of(work);
  queue.add({std::move(work), std::move(namespace_name), ++submitted_});
}

bool dispatcher::withdraw(const request& call, lane kind) {
  const auto is_named = [&](const pending_job& work) {
    return work.request.path == call.path && work.request.body == call.body;
  };
  const auto can_go = [&](const pending_job& work) {
    return is_named(work) && !work.maybe_applied && !work.pair;
  };
  auto found = lanes_[static_cast<std::size_t>(kind)].remove(can_go);
  if (const auto later =
        std::ranges::find_if(postponed_, [&](const auto& each) { return can_go(each.second); });
      !found && later != postponed_.end())
    found = std::move(postponed_.extract(later).mapped());
  if (found) {
    found->on_result({.message = "it was withdrawn", .withheld = true}, "");
    return true;
  }
  for (auto* line : {&prompt_, &slow_})
    for (auto& work : *line)
      if (is_named(work))
        work.tries = max_tries;
  return false;
}

write_lane::conditions dispatcher::conditions_of(std::size_t lane_number) const {
  write_lane::conditions result{qps_, prompt_.size() + slow_.size() < most_slow_};
  for (std::size_t other = 0; lane_number == events_lane && other < events_lane; ++other)
    result.slots_ceded += lanes_[other].slots_taken();
  return result;
}

void dispatcher::note_time(model::instant now) {
  const auto is_late = [&](const pending_job& work) { return work.sent_at + write_lane::late_after <= now; };
  if (!prompt_.empty() && is_late(prompt_.front()) && now >= next_look_) {
    next_look_ = now + between_looks;
    for (auto next = prompt_.begin(); next != prompt_.end() && is_late(*next);)
      if (const auto work = next++; lane_of(*work).turns_slow(*work, now))
        slow_.splice(slow_.end(), prompt_, work);
  }
  // The latest goes back first, so that they regain their order at the head of the line.
  for (auto due = postponed_.upper_bound(now); due != postponed_.begin(); due = postponed_.erase(due)) {
    --due;
    auto& queue = lane_of(due->second);
    queue.add_first(std::move(due->second));
  }
}

std::optional<dispatcher::sent_job> dispatcher::next(model::instant now) {
  if (!express_waiting_.empty()) {
    express_in_flight_.splice(express_in_flight_.begin(), express_waiting_, express_waiting_.begin());
    express_in_flight_.front().sent_at = now;
    return express_in_flight_.begin();
  }
  note_time(now);
  write_lane::line* oldest = nullptr;
  for (std::size_t number = 0; number < write_lanes && !is_paused_; ++number) {
    if (tokens_[number == events_lane].ready_at() > now || (oldest != nullptr && number == events_lane))
      continue;
    auto* line = lanes_[number].ready(conditions_of(number), now);
    for (; line != nullptr && line->front().pair && line->front().pair->is_reported;
         line = lanes_[number].ready(conditions_of(number), now))
      line->pop_front(); // Its first try has succeeded meanwhile.
    if (line != nullptr && (oldest == nullptr || line->front().number < oldest->front().number))
      oldest = line;
  }
  if (oldest == nullptr)
    return std::nullopt;
  const auto work = oldest->begin();
  prompt_.splice(prompt_.end(), *oldest, work);
  tokens_[work->lane == lane::events].take(now);
  lane_of(*work).sent(*work, now);
  ++work->tries;
  work->sent_at = now;
  return work;
}

pending_job dispatcher::take_out(sent_job work) {
  auto& line = work->lane == lane::express ? express_in_flight_ : work->is_slow ? slow_ : prompt_;
  if (work->lane != lane::express)
    lane_of(*work).ended(*work);
  auto result = std::move(*work);
  line.erase(work);
  result.has_short_time = false;
  return result;
}

void dispatcher::put_back(sent_job work) {
  --work->tries;
  auto& queue = lane_of(*work);
  queue.add_first(take_out(work));
}

void dispatcher::finish(sent_job sent, response answer, model::instant now) {
  auto work = take_out(sent);
  if (answer.status / 100 == 2 && !answer.error.empty()) // What broke off is no success.
    answer.status = 0;
  if (has_found_no_server(work, answer))
    answer = {.finished = true, .error = answer.problem()};
  if (answer.leaves_doubt()) {
    work.maybe_applied = true;
    in_doubt_until_ = std::max(in_doubt_until_, last_chance_of(work));
  }

  if (work.lane != lane::express && !answer.withheld && !(answer.status == 429 && work.is_refused_by_429)) {
    learn_from(work, answer, now);
    if (const auto delay = retry_delay(answer, work.tries); delay && work.tries < max_tries) {
      postponed_.emplace(now + *delay, std::move(work));
      return;
    }
  }
  report(std::move(work), std::move(answer));
}

void dispatcher::report(pending_job work, response answer) {
  auto result = answer.withheld ? model::write_result::without_permit() : model::write_result{answer.status};
  if (work.pair) {
    work.maybe_applied = work.pair->maybe_applied |= work.maybe_applied;
    if ((--work.pair->running > 0 && !result.succeeded()) || std::exchange(work.pair->is_reported, true))
      return;
  }
  if (!result.succeeded()) {
    result.unknown = work.maybe_applied;
    if (!answer.withheld)
      result.message = answer.problem();
  }
  work.on_result(std::move(result), std::move(answer.body));
}

void dispatcher::learn_from(const pending_job& work, const response& answer, model::instant now) {
  usual_latency_ += (std::min(now - work.sent_at, write_lane::late_after) - usual_latency_) / 16;
  if (answer.status != 0 && answer.status != 429 && answer.status != 503)
    lane_of(work).answered(work, now);
  else if (qps_ <= 0)
    lane_of(work).limit().overloaded(work.sent_at, now);
}

std::optional<model::instant> dispatcher::slow_since() const {
  std::optional<model::instant> oldest;
  for (const auto& work : slow_)
    if (work.lane != lane::events)
      oldest = std::min(work.sent_at, oldest.value_or(work.sent_at));
  return oldest;
}

void dispatcher::repeat_short_writes(model::instant sent_before) {
  for (auto work = slow_.rbegin(); work != slow_.rend(); ++work) {
    // A plugin's call may do harm if it succeeds twice.
    if (!work->has_short_time || work->sent_at > sent_before || work->pair || work->lane == lane::plugins)
      continue;
    work->pair = std::make_shared<pending_job::pair_of_tries>();
    auto second = *work;
    second.is_slow = second.has_short_time = false;
    work->tries = max_tries;
    lane_of(*work).add_first(std::move(second));
  }
}

model::instant dispatcher::may_commit_until() const {
  auto latest = in_doubt_until_;
  for (const auto* line : {&prompt_, &slow_})
    for (const auto& work : *line)
      latest = std::max(latest, last_chance_of(work));
  return latest;
}

model::duration dispatcher::nap() const {
  constexpr std::size_t many = 8;
  return prompt_.size() < many ? 0s : std::min<model::duration>(usual_latency_ / 6, 10ms);
}

std::size_t dispatcher::concurrency() const {
  return lanes_[static_cast<std::size_t>(lane::bindings)].limit().current();
}

model::instant dispatcher::wake_at() const {
  auto soonest = postponed_.empty() ? model::instant::max() : postponed_.begin()->first;
  if (!prompt_.empty())
    soonest = std::min(soonest, std::max(prompt_.front().sent_at + write_lane::late_after, next_look_));
  for (std::size_t number = 0; number < write_lanes && !is_paused_; ++number)
    soonest = std::min(soonest, std::max(lanes_[number].ready_at(conditions_of(number)),
                                         tokens_[number == events_lane].ready_at()));
  return soonest;
}

} // namespace usher::apiclient
