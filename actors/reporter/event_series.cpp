#include "usher/actors/reporter/event_series.hpp"

namespace usher::actors {
namespace {

using namespace std::chrono_literals;
using news = rewrite_queue::news;

constexpr auto sweep_every = 1min;
constexpr auto quiet_after = 6min;
/// Even if the budget has not allowed for its last count.
constexpr auto forgotten_after = 12min;
constexpr auto refresh_every = 30min;

} // namespace

model::record_event event_series::series::write(model::instant now) {
  auto result = event;
  event.exists = true;
  written = event.count;
  written_at = now;
  return result;
}

std::optional<model::record_event> event_series::observe(model::record_event event, model::instant now) {
  if (event.reason != model::event_reason::failed_scheduling)
    return event;
  const auto [entry, is_first] = open_.try_emplace(event.pod.uid);
  auto& [uid, known] = *entry;
  if (is_first || known.event.note != event.note) {
    if (!is_first)
      rewrites_.add(uid, differ_only_in_counts(known.event.note, event.note) ? news::counts : news::causes);
    known = {std::move(event), 0, now};
  } else {
    known.event.last_seen = event.last_seen;
    if (++known.event.count == 2)
      rewrites_.add(uid, news::counts);
  }
  known.seen_at = now;
  return is_first ? std::optional{known.write(now)} : std::nullopt;
}

std::optional<model::record_event> event_series::take_rewrite(model::instant now) {
  const auto uid = rewrites_.take(now);
  if (!uid)
    return std::nullopt;
  auto& known = open_.at(*uid);
  auto result = known.write(now);
  if (now - known.seen_at >= quiet_after)
    open_.erase(*uid);
  return result;
}

void event_series::sweep(model::instant now) {
  if (now < swept_at_ + sweep_every)
    return;
  swept_at_ = now;
  for (auto each = open_.begin(); each != open_.end();) {
    const auto& [uid, known] = *each;
    const auto quiet_for = now - known.seen_at;
    const bool is_written = known.written == known.event.count;
    if (quiet_for >= (is_written ? quiet_after : forgotten_after)) {
      rewrites_.remove(uid);
      each = open_.erase(each);
      continue;
    }
    if (!is_written && (quiet_for >= quiet_after || now - known.written_at >= refresh_every))
      rewrites_.add(uid, news::counts);
    ++each;
  }
}

std::optional<model::instant> event_series::next_sweep() const {
  return open_.empty() ? std::nullopt : std::optional{swept_at_ + sweep_every};
}

} // namespace usher::actors
