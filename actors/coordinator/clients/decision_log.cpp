#include "usher/actors/coordinator/clients/decision_log.hpp"

namespace usher::actors {

namespace {

/// Never negative for a second that is shown.
std::int64_t second_of(model::instant when) {
  return when.time_since_epoch() / std::chrono::seconds{1} +
         static_cast<std::int64_t>(decision_log::most_seconds);
}

} // namespace

void decision_log::add(messages::decision_report report, model::instant now) {
  if (report.outcome == messages::decision_report::result::bound) {
    const auto number = second_of(now);
    auto& slot = seconds_[number % seconds_.size()];
    slot = {number, slot.number == number ? slot.bound + 1 : 1};
  }
  (entries_.size() < most_decisions ? entries_.emplace_back()
                                    : entries_[count_ % most_decisions]) = {std::move(report), now};
  ++count_;
}

void decision_log::add_to(messages::snapshot& result, model::instant now) const {
  for (std::size_t back = 1; back <= entries_.size(); ++back) {
    const auto& [report, at] = entries_[(count_ - back) % most_decisions];
    result.decisions.push_back({report, now - at});
  }
  for (auto number = second_of(now) - static_cast<std::int64_t>(most_seconds); number < second_of(now);
       ++number) {
    const auto& slot = seconds_[number % seconds_.size()];
    result.bound_by_second.push_back(slot.number == number ? slot.bound : 0);
  }
}

} // namespace usher::actors
