#pragma once

#include "usher/plugins/queues/ceilings.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

/// Whom a pod of a queue may evict.
///
/// It *reclaims* from another queue if its own then stays within its share. The other has to be reclaimable
/// and above its share, and keeps its guarantee. So the other can never take the room back, and no reclaim
/// loops. In a tree, that holds for each queue between the two and their common ancestor too.
///
/// It *preempts* the jobs of lower priority in its own queue, and the pods of lower priority that are in
/// none.
class queue_eviction_rules final : public eviction_rules {
public:
  /// The job has a queue. `request` is what the pod counts as.
  queue_eviction_rules(const model::pod& preemptor, const job& taker, const amounts& request,
                       const amounts& own_nomination, queue_ledger& ledger);

  std::optional<standing> standing_of(const model::pod& victim) const override;
  bool allows(pods taken, pods more) const override;

  bool is_within_limit(pods victims) const override;
  bool helps_with_limit(pods victims, const model::pod& more) const override;
  std::vector<model::pod_ptr> pods_under_limit() const override;

private:
  /// Null for a pod that is in no queue.
  const job_member* member_of(const model::pod& pod) const;
  /// What would come free without those of the pods that are in this queue or below it.
  amounts freed_under(const queue_account& queue, std::initializer_list<pods> victims,
                      bool with_leaving) const;
  bool may_take_from(const queue_account& giver) const;
  /// Whether the queue, without `taken`, is above its share of something that `victims` have and the pod
  /// needs.
  bool borrows(const queue_account& queue, const queue_account& giver, const amounts& taken,
               const amounts& victims) const;

  /// Whether a more important job of the queue, which may not reclaim that room, would then take it from the
  /// pod.
  bool would_go_to_a_job_above(pods taken, amounts victims) const;

  std::int32_t pod_priority_;
  const job& taker_;
  amounts step_;
  amounts own_nomination_;
  queue_ledger& ledger_;
  std::vector<excess> excesses_;
  std::vector<amounts> gaps_above_;
  mutable std::unordered_map<const queue_account*, bool> givers_;
};

} // namespace usher::plugins
