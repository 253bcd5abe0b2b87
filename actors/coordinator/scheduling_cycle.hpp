#pragma once

#include "usher/actors/coordinator/moves/rebalancer.hpp"
#include "usher/actors/coordinator/pod_group_manager.hpp"
#include "usher/messages/internal/control.hpp"

namespace usher::actors {

/// kube-scheduler's `ScheduleOne`. It takes the next popped pod and runs its cycle, or its gang's, with the
/// shards as the judge of the nodes. Then the pod is assumed, or its failure is handled.
///
/// There is one cycle at a time. While it `freezes_cache` no change may be applied, so that all shards judge
/// one state of the cluster, and the next cycle sees the pod that this one assumes. A pod's cycle lets
/// changes in while an extender is asked. A gang's does not, as the cache shows its tentative placements.
class scheduling_cycle {
public:
  /// Its reply is to come back as `extender_answered`.
  struct extender_call {
    std::uint64_t cycle = 0;
    scheduling::extender_session::call call;
  };

  scheduling_cycle(clients& peers, pod_group_manager& groups, deferred_pods& deferred,
                   const preemption_tracker& preemption, failure_handler& failures,
                   const std::unique_ptr<rebalancer>& moves, run_policy policy, model::logger log);

  /// Runs cycles until one needs another actor, or no pod may be taken. Not while it `freezes_cache`.
  void schedule_pods();
  /// Goes on with a gang's cycle that is not waiting for the shards, or abandons it.
  void resume_gang(bool may_schedule);
  /// Takes what the shards have found.
  void record(plugins::outcome&& result);
  void receive(const messages::extender_answered& answer);
  std::vector<extender_call> take_extender_calls();
  /// Undoes the cycle under way. Its pods are the next to be popped.
  void abandon();

  bool is_idle() const { return std::holds_alternative<idle>(state_); }
  bool is_in_gang() const { return std::holds_alternative<one_gang>(state_); }
  bool freezes_cache() const { return peers_.shards.is_asking() || is_in_gang(); }
  /// Whether the `run_policy` has the next pod wait for what an earlier one has begun.
  bool waits_for_earlier_pod() const;
  /// When the shards were asked, if the cycle waits for them.
  std::optional<model::instant> waiting_since() const;

private:
  struct idle {};

  /// The queue is being asked for the other members of this pod's gang.
  struct collecting_gang {
    model::pod_uid member;
  };

  struct one_pod {
    template <class... Arguments>
    explicit one_pod(const scheduling::cycle_context& context, Arguments&&... more)
      : cycle(context, std::forward<Arguments>(more)...) {}

    scheduling::pod_cycle cycle;
    /// Set if extenders are asked: the last change before the cycle began. It also names the cycle to them.
    std::optional<std::uint64_t> began_at;
    std::optional<model::instant> resumed_at;
    scheduling::decision_summary summary; ///< Once it has a node.
  };

  /// The shards follow the transaction, and the queue never hears of it. So no other pod sees room that the
  /// gang may not keep, and a gang that fails wakes no other.
  struct one_gang {
    one_gang(scheduling::cache& cache, pod_group_manager::gathered gang);

    std::uint64_t number; ///< Names the cycle to extenders.
    scheduling::transaction transaction;
    scheduling::gang_cycle cycle;
    model::instant resumed_at;
  };

  bool may_go_on() const;
  /// False if no pod is ready for a turn.
  bool begin_next();
  void resume_pod(one_pod& current);
  /// Returns a value only if the pod is to have a cycle of its own. Otherwise it sets `state_` itself.
  std::optional<plugins::confinement> admit(const plugins::profile& profile, const model::pod_ptr& pod,
                                            messages::pod_history history);
  void find_node(one_pod& current);
  std::vector<model::pod_ptr> pods_after(const model::pod& current);
  void record_for_pod(one_pod& current, plugins::outcome&& result);
  void finish_pod(one_pod& current);

  /// For a cycle that has failed.
  void note_wasted_time();
  /// Of the node that the shards have just named, for an attempt that began at that time.
  scheduling::decision_summary take_summary(model::instant began_at);

  void run_gang(one_gang& current);
  void record_for_gang(one_gang& current, plugins::outcome&& result);
  void publish_transaction(one_gang& current);

  clients& peers_;
  pod_group_manager& groups_;
  deferred_pods& deferred_;
  const preemption_tracker& preemption_;
  failure_handler& failures_;
  const std::unique_ptr<rebalancer>& rebalancer_;
  run_policy policy_;
  scheduling::cycle_context context_;
  std::variant<idle, collecting_gang, one_pod, one_gang> state_;
};

} // namespace usher::actors
