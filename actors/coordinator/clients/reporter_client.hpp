#pragma once

#include "usher/actors/coordinator/clients/condition_tracker.hpp"
#include "usher/actors/coordinator/clients/decision_log.hpp"
#include "usher/messages/internal/reporter.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/plugins/runtime/failure.hpp"

namespace usher::actors {

/// All that the coordinator tells the world: Events, pods' conditions, evictions and plugins' writes through
/// the reporter, and how each attempt has ended to the log, the followers and the status page. One batch is
/// outstanding at the reporter at a time.
class reporter_client {
public:
  reporter_client(model::clock clock, model::logger log, bool writes_events = true)
    : clock_(std::move(clock)), log_(std::move(log)), writes_events_(writes_events) {}

  void receive(messages::reports_taken /*receipt*/) { waiting_since_.reset(); }
  /// Until then nothing is written of what the watch shows, as another replica does that.
  void start_leading() { is_leading_ = true; }
  /// From now on an error is not written to its pod, as the next leader tries that pod again.
  void start_stopping() { is_stopping_ = true; }
  void keep_decisions(bool is_wanted) { keeps_decisions_ = is_wanted; }

  void report_bound(const model::pod_ptr& pod, const std::string& node);
  /// `pod` is the newest version, here and below.
  void report_failure(const model::pod_ptr& pod, const plugins::failure& why);
  /// For a bind that has had no answer. The attempt goes on.
  void report_doubt(const model::pod_ptr& pod, const plugins::failure& why);
  /// An empty name says that the nomination has ended.
  void report_nomination(const model::pod_ptr& pod, const std::string& node);
  /// For a pod that was being deleted when it was first seen.
  void report_skipped(const model::pod& pod);
  /// For a pod that nothing can be written to. Only the followers hear of it.
  void report_invalid(const model::pod_ptr& pod, std::string why) {
    announce({pod, messages::decision_report::result::error, "", std::move(why)});
  }
  void report_overfill(const model::pod& pod, std::string note) {
    record_event(pod, model::event_reason::node_overfilled, std::move(note));
  }
  void report_broken_gang(const model::pod& member, std::string note) {
    record_event(member, model::event_reason::gang_broken, std::move(note));
  }
  void report_move(const model::pod& pod, model::event_reason reason, std::string note) {
    record_event(pod, reason, std::move(note));
  }
  void take_move_step(model::write step) { unsent_.move_steps.push_back(std::move(step)); }
  void report_group(messages::group_report status) { unsent_.groups.push_back(std::move(status)); }
  void evict(messages::eviction order) { unsent_.evictions.push_back(std::move(order)); }
  void write(std::vector<model::write>&& writes);

  /// For each new version of a pending pod. Its condition is written again if it does not show yet.
  void observe(const model::pod_ptr& pod);
  /// For a pod that no longer waits for a node, and so needs no condition.
  void drop_condition(const model::pod_uid& pod);
  bool is_nomination_under_way(const model::pod_uid& pod) const {
    return conditions_.is_nomination_under_way(pod);
  }

  std::optional<messages::reports> next_batch();
  /// Empty unless it is to `keep_decisions`.
  std::vector<messages::decision_report> take_decisions() { return std::exchange(decisions_, {}); }
  void add_to(messages::snapshot& result) const { recent_.add_to(result, clock_()); }

  bool awaits_conditions() const { return !conditions_.empty(); }
  /// When the outstanding batch was sent, if there is one.
  std::optional<model::instant> waiting_since() const { return waiting_since_; }
  /// Whether the reporter is so far behind that nothing more should be decided.
  bool is_congested() const;

private:
  void write_failure(const model::pod_ptr& pod, const plugins::failure& why);
  void record_event(const model::pod& pod, model::event_reason reason, std::string&& note);
  void write_condition(std::optional<model::mark_unscheduled> needed);
  void announce(messages::decision_report&& report);

  model::clock clock_;
  model::logger log_;
  bool writes_events_;
  bool is_leading_ = false;
  bool is_stopping_ = false;
  condition_tracker conditions_;
  messages::reports unsent_;
  std::optional<model::instant> waiting_since_;
  bool keeps_decisions_ = false;
  std::vector<messages::decision_report> decisions_;
  decision_log recent_;
};

/// The reason of the `PodScheduled` condition.
inline const char* condition_reason(bool is_error) {
  return is_error ? "SchedulerError" : "Unschedulable";
}

} // namespace usher::actors
