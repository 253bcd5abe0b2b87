#pragma once

#include "usher/actors/coordinator/failure_handler.hpp"
#include "usher/actors/coordinator/gangs/gang_upkeep.hpp"
#include "usher/scheduling/gangs/gang_cycle.hpp"

namespace usher::actors {

/// All that the coordinator does for gangs before and after a gang's cycle: it gathers the members, assumes
/// or requeues them together, and keeps each PodGroup's status.
class pod_group_manager {
public:
  /// The pod has been requeued.
  struct requeued {};
  /// The pod is the next to be popped again, and the queue is being asked for the other members.
  struct collecting {};
  /// All the members are among the popped pods, and stay there until `finish`.
  struct gathered {
    scheduling::gang_setting setting; ///< Without its context.
    std::vector<plugins::domain> domains;
  };
  /// With a confinement, the pod gets a cycle of its own.
  using admission = std::variant<plugins::confinement, requeued, collecting, gathered>;

  pod_group_manager(clients& peers, pod_group_cache& groups, preemption_tracker& preemption,
                    failure_handler& failures, gang_upkeep& upkeep, run_policy policy, model::logger log)
    : peers_(peers), groups_(groups), preemption_(preemption), failures_(failures), upkeep_(upkeep),
      policy_(policy), log_(std::move(log)) {}

  /// For a pod that names a group, and whose turn has come. `has_collected` if the last answer for it was
  /// `collecting`: a member that has arrived since is then left to its own turn, as a stream of new members
  /// could otherwise put the gang off for ever.
  admission admit(const plugins::profile& profile, const model::pod_ptr& pod, messages::pod_history history,
                  bool has_collected);
  /// Assumes the members that have a node, or else requeues them all. `scratch` is the cycle's transaction,
  /// and the shards have heard of all its changes.
  void finish(const scheduling::gang_setting& setting, std::span<const plugins::domain> domains,
              scheduling::gang_outcome result, scheduling::transaction& scratch);

  /// For a failed binding that a gang's cycle began. It may keep the member nominated to its node.
  plugins::failure failure_of_member(const model::object_key& group, const messages::binding_update& update);
  /// After each such binding, failed or not.
  void end_binding(const model::object_key& group);

  /// Reports the groups' statuses, and activates the members that no change would wake. Only a leader that
  /// has its lists may call it.
  void sync_groups();

private:
  scheduling::pending_members pending_in(const model::object_key& group, const model::pod_uid& caller,
                                         bool only_popped) const;
  requeued requeue_silently(const model::pod_uid& member, const scheduling::membership& in,
                            plugins::gang_plugin::note why);
  void warn_of_ignored_group(const model::pod& pod);
  void keep_to_minimum(const scheduling::gang_setting& setting,
                       std::vector<scheduling::member_assignment>& assigned);
  /// Returns whether it has. Otherwise the transaction has been taken back.
  bool commit(scheduling::transaction& scratch, std::size_t assigned, std::size_t kept);
  void assume_members(const scheduling::gang_setting& setting, scheduling::gang_outcome& result,
                      scheduling::transaction& scratch);
  void requeue_members(const scheduling::gang_setting& setting, const scheduling::gang_outcome& result);

  clients& peers_;
  pod_group_cache& groups_;
  preemption_tracker& preemption_;
  failure_handler& failures_;
  gang_upkeep& upkeep_;
  run_policy policy_;
  model::logger log_;
  bool has_synced_ = false;
  bool has_warned_ = false;
};

} // namespace usher::actors
