#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/actors/coordinator/gangs/waiting_gangs.hpp"
#include "usher/actors/coordinator/preemption_tracker.hpp"

#include <list>

namespace usher::actors {

/// Popped pods whose turn depends on the placements so far, which the queue does not follow: those that a
/// queue policy orders, and members beyond their gang's minimum while other gangs wait for theirs.
///
/// They are first *gathered*: the queue is emptied of the ready pods of their priority and above, so that the
/// order is among all of them. Then they have their turns, and further popped pods have theirs in between.
class deferred_pods {
public:
  deferred_pods(clients& peers, const pod_group_cache& groups, const preemption_tracker& preemption,
                waiting_gangs& waiting, run_policy policy)
    : peers_(peers), groups_(groups), preemption_(preemption), waiting_(waiting), policy_(policy) {}

  bool empty() const { return pods_.empty(); }
  std::size_t size() const { return pods_.size(); }

  /// Returns whether it has taken the pod, and then `handed` too. It does not take one back that it has just
  /// given a turn.
  bool defer(const plugins::profile& profile, const model::pod& pod, messages::handed_pod& handed);
  /// Nothing if it is not here.
  std::optional<messages::handed_pod> take(const model::pod_uid& pod);
  /// Makes them all popped pods again, as before a change of profiles.
  void give_back();

  /// Makes one the first of the popped pods, if its turn has come. Call it between cycles.
  void give_turn();
  /// Whether it would be of use to pop more pods while a cycle is under way.
  bool wants_arrivals() const { return !empty() && policy_.has_timers; }
  /// The gang's further members cannot be decided until its minimum is bound. The order waits a moment for
  /// that.
  void await_binding_of(model::object_ptr group) { binding_ = std::move(group); }
  std::optional<model::instant> next_deadline() const;

private:
  struct entry : plugins::ordered_pod {
    messages::handed_pod handed;
    std::int32_t priority = 0;
    std::optional<std::list<model::pod_uid>::iterator> growing; ///< Unset if the policy has it.
  };

  const model::pod_uid& next_in_order();
  void begin_gathering();
  bool is_gathered(const model::pod* first_popped);
  bool is_paused();
  std::int32_t top_priority() const;

  clients& peers_;
  const pod_group_cache& groups_;
  const preemption_tracker& preemption_;
  waiting_gangs& waiting_;
  run_policy policy_;

  model::quick_map<std::string_view, std::unique_ptr<entry>> pods_; ///< Each key is the uid in its entry.
  std::unique_ptr<plugins::pod_order> order_;
  std::map<std::int32_t, std::size_t> ordered_; ///< How many of each priority it has.
  std::map<std::int32_t, std::list<model::pod_uid>> growing_;

  bool is_gathered_ = false;
  std::uint64_t awaited_reply_ =
    0;                         ///< From this one on, the queue has heard of all that was known at the start.
  std::int64_t pops_left_ = 0; ///< So that a stream of arrivals cannot put their turns off for ever.
  bool had_last_turn_ = false;
  bool has_woken_gangs_ = false; ///< Since the last turn.
  model::pod_uid in_turn_;
  model::object_ptr binding_;
  std::optional<model::instant> paused_at_;
};

} // namespace usher::actors
