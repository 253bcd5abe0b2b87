#include "usher/actors/coordinator/clients/reporter_client.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

constexpr std::size_t most_unsent_reports = 4096;

} // namespace

void reporter_client::report_bound(const model::pod_ptr& pod, const std::string& node) {
  log_.info(2, "bound {}/{} to {}", pod->namespace_name, pod->name, node);
  announce({pod, messages::decision_report::result::bound, node});
  if (writes_events_)
    record_event(*pod, model::event_reason::scheduled,
                 fmt::format("Successfully assigned {}/{} to {}", pod->namespace_name, pod->name, node));
}

void reporter_client::report_failure(const model::pod_ptr& pod, const plugins::failure& why) {
  using result = messages::decision_report::result;
  if (!is_stopping_ || !why.is_error)
    write_failure(pod, why);
  announce({pod, why.is_error ? result::error : result::unschedulable, why.nominated_node.value_or(""),
            why.message, why.victims});
}

void reporter_client::report_doubt(const model::pod_ptr& pod, const plugins::failure& why) {
  write_failure(pod, why);
}

void reporter_client::report_nomination(const model::pod_ptr& pod, const std::string& node) {
  if (is_leading_)
    write_condition(conditions_.want(pod, std::nullopt, node));
}

void reporter_client::report_skipped(const model::pod& pod) {
  if (is_leading_)
    record_event(pod, model::event_reason::failed_scheduling,
                 "skip schedule deleting pod: " + pod.full_name());
}

void reporter_client::write(std::vector<model::write>&& writes) {
  std::ranges::move(writes, std::back_inserter(unsent_.writes));
}

void reporter_client::observe(const model::pod_ptr& pod) {
  write_condition(conditions_.observe(pod));
}

void reporter_client::drop_condition(const model::pod_uid& pod) {
  if (conditions_.forget(pod))
    unsent_.settled.push_back(pod);
}

std::optional<messages::reports> reporter_client::next_batch() {
  if (waiting_since_ || unsent_.size() == 0)
    return std::nullopt;
  waiting_since_ = clock_();
  return std::exchange(unsent_, {});
}

bool reporter_client::is_congested() const {
  return waiting_since_ && unsent_.size() > most_unsent_reports;
}

void reporter_client::write_failure(const model::pod_ptr& pod, const plugins::failure& why) {
  if (why.is_error)
    log_.error("cannot schedule {}: {}", pod->full_name(), why.message);
  else
    log_.info(2, "no node for {}: {}", pod->full_name(), why.message);
  record_event(*pod, model::event_reason::failed_scheduling, std::string{why.message});
  write_condition(conditions_.want(
    pod, model::scheduling_failure{condition_reason(why.is_error), why.message, pod->generation},
    why.nominated_node));
}

void reporter_client::record_event(const model::pod& pod, model::event_reason reason, std::string&& note) {
  if (writes_events_)
    unsent_.events.push_back({model::event_subject::of(pod), reason, std::move(note)});
}

void reporter_client::write_condition(std::optional<model::mark_unscheduled> needed) {
  if (needed)
    unsent_.conditions.push_back(std::move(*needed));
}

void reporter_client::announce(messages::decision_report&& report) {
  if (keeps_decisions_)
    decisions_.push_back(report);
  recent_.add(std::move(report), clock_());
}

} // namespace usher::actors
