#include "usher/actors/reporter/event_series.hpp"

namespace usher::actors {
namespace {

using namespace std::chrono_literals;

constexpr auto sweep_every = 1min;
constexpr auto quiet_after = 6min;
constexpr auto refresh_every = 30min;

} // namespace

void event_series::series::write(model::instant now, std::vector<model::record_event>& due) {
  if (written == event.count || event.note.empty())
    return;
  due.push_back(event);
  event.exists = true;
  written = event.count;
  written_at = now;
}

void event_series::observe(model::record_event event, model::instant now,
                           std::vector<model::record_event>& due) {
  if (event.reason != model::event_reason::failed_scheduling) {
    due.push_back(std::move(event));
    return;
  }
  auto& known = open_[event.pod.uid];
  if (known.event.note == event.note) {
    ++known.event.count;
    known.event.last_seen = event.last_seen;
  } else {
    known.write(now, due);
    known = {std::move(event)};
  }
  known.seen_at = now;
  if (known.event.count <= 2)
    known.write(now, due);
}

void event_series::sweep(model::instant now, std::vector<model::record_event>& due) {
  if (now < swept_at_ + sweep_every)
    return;
  swept_at_ = now;
  for (auto each = open_.begin(); each != open_.end();) {
    const bool quiet = now - each->second.seen_at >= quiet_after;
    if (quiet || now - each->second.written_at >= refresh_every)
      each->second.write(now, due);
    each = quiet ? open_.erase(each) : std::next(each);
  }
}

std::optional<model::instant> event_series::next_sweep() const {
  return open_.empty() ? std::nullopt : std::optional{swept_at_ + sweep_every};
}

} // namespace usher::actors
