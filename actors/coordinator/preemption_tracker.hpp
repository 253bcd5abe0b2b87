#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/actors/coordinator/eviction_tracker.hpp"
#include "usher/actors/coordinator/pod_group_cache.hpp"

namespace usher::actors {

/// Carries a preemption out, from the victims that PostFilter has named until they are gone, and ends
/// nominations.
class preemption_tracker {
public:
  preemption_tracker(clients& peers, const pod_group_cache& groups, run_policy policy)
    : peers_(peers), groups_(groups), policy_(policy) {}

  /// Evicts the victims of `why`. The preemptor is requeued as `afterwards` once they are all on their way
  /// out, and so at once if there is none.
  void evict_then_requeue(const model::pod_ptr& preemptor, const plugins::failure& why,
                          messages::returned_pod afterwards);
  /// A victim that was being bound is evicted once its bind can no longer be called off. Any other pod is
  /// ignored.
  void evict_if_victim(const model::pod_ptr& pod, const std::string& node);

  void receive(const messages::evictions_ended& news);
  /// Any pod but a victim is ignored.
  void settle_victim(const model::pod_uid& victim, eviction_tracker::fate outcome);
  /// For a pod that no longer needs room.
  void forget_preemptor(const model::pod_uid& pod) { evictions_.close(pod); }
  /// After a pod has left the node. Its nominees are activated if no victim of theirs is left.
  void activate_nominees(const std::string& node);

  /// Those that a preemptor does not make way for, or with none all of them. It spares the members of one
  /// group.
  void end_nominations(const plugins::node_info& node, const model::pod* preemptor,
                       const std::optional<model::object_key>& except_of = {});
  void end_nomination(const model::pod_uid& nominee);

  bool is_evicting() const { return !evictions_.empty(); }
  bool is_evicting_for_a_job() const { return evictions_.has_preemptor_with_job(); }
  bool is_evicting_for(const model::object_key& group) const;

private:
  bool has_victims(const std::string& node) const;

  clients& peers_;
  const pod_group_cache& groups_;
  run_policy policy_;
  eviction_tracker evictions_;
};

} // namespace usher::actors
