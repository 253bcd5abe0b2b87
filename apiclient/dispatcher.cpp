#include "usher/apiclient/dispatcher.hpp"

#include <algorithm>

namespace usher::apiclient {
namespace {

using namespace std::chrono_literals;

std::optional<model::duration> retry_delay(const response& answer, unsigned tries) {
  if (!answer.sent)
    return model::back_off(100ms, 2s, tries);
  if (answer.status == 429)
    return answer.retry_after.value_or(1s);
  return answer.status >= 500 ? answer.retry_after : std::nullopt;
}

/// Moves the job at `place` towards `end`, if it is a bind, for as long as `trade` swaps it with the next
/// bind. Other writes keep their places.
template <class Iterator>
void move_among_binds(Iterator place, const Iterator& end, auto trade) {
  for (auto other = std::next(place); place->priority && other != end; ++other) {
    if (!other->priority)
      continue;
    if (!trade(*place, *other))
      return;
    place = other;
  }
}

bool overtake(job& behind, job& ahead) {
  if (behind.priority <= ahead.priority || ahead.times_overtaken == dispatcher::max_overtakers)
    return false;
  ++ahead.times_overtaken;
  std::swap(behind, ahead);
  return true;
}

} // namespace

void dispatcher::set_rate(rate_limit limit) {
  for (auto& each : lanes_)
    each.tokens = token_bucket{limit};
}

void dispatcher::submit(job work) {
  if (work.lane == lane::express) {
    express_.push_back(std::move(work));
    return;
  }
  auto& waiting = lane_of(work).waiting;
  waiting.push_back(std::move(work));
  move_among_binds(waiting.rbegin(), waiting.rend(), overtake);
}

bool dispatcher::has_room(const queue& from) const {
  return from.in_flight == 0 || lanes_[0].in_flight + lanes_[1].in_flight < limit_.current();
}

std::optional<job> dispatcher::next(model::instant now) {
  if (!express_.empty()) {
    auto work = std::move(express_.front());
    express_.pop_front();
    work.sent_at = now;
    return work;
  }
  // The latest goes back first, so that they regain their order at the head of the line.
  for (auto due = postponed_.upper_bound(now); due != postponed_.begin();) {
    --due;
    auto& waiting = lane_of(due->second).waiting;
    waiting.push_front(std::move(due->second));
    move_among_binds(waiting.begin(), waiting.end(),
                     [](job& retry, job& later) { return overtake(later, retry); });
    due = postponed_.erase(due);
  }
  for (auto& from : lanes_) {
    if (from.waiting.empty() || !has_room(from) || from.tokens.ready_at() > now)
      continue;
    auto work = std::move(from.waiting.front());
    from.waiting.pop_front();
    from.tokens.take(now);
    ++from.in_flight;
    ++work.tries;
    work.sent_at = now;
    return work;
  }
  return std::nullopt;
}

void dispatcher::finish(job work, response answer, model::instant now) {
  work.maybe_applied |= answer.leaves_doubt();
  if (work.lane != lane::express)
    --lane_of(work).in_flight;
  if (work.lane != lane::express && !answer.withheld) {
    learn_from(work, answer, now);
    if (const auto delay = retry_delay(answer, work.tries); delay && work.tries < max_tries) {
      postponed_.emplace(now + *delay, std::move(work));
      return;
    }
  }
  auto result = answer.withheld ? model::write_result::without_permit() : model::write_result{answer.status};
  if (!result.succeeded()) {
    result.unknown = work.maybe_applied;
    if (!answer.withheld)
      result.message = answer.problem();
  }
  work.on_result(std::move(result), std::move(answer.body));
}

void dispatcher::learn_from(const job& work, const response& answer, model::instant now) {
  usual_latency_ += (now - work.sent_at - usual_latency_) / 16;
  if (answer.status == 0 || answer.status == 429 || answer.status == 503 || answer.status == 504)
    limit_.overloaded(work.sent_at, now);
  else
    limit_.answered(work.sent_at, now);
}

model::duration dispatcher::nap() const {
  constexpr std::size_t many = 8;
  return lanes_[0].in_flight + lanes_[1].in_flight < many
           ? 0s
           : std::min<model::duration>(usual_latency_ / 6, 10ms);
}

std::optional<model::instant> dispatcher::wake_at() const {
  auto soonest = postponed_.empty() ? model::instant::max() : postponed_.begin()->first;
  for (const auto& from : lanes_)
    if (!from.waiting.empty() && has_room(from))
      soonest = std::min(soonest, from.tokens.ready_at());
  return soonest == model::instant::max() ? std::nullopt : std::optional{soonest};
}

} // namespace usher::apiclient
