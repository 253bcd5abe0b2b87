#pragma once

#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <map>
#include <set>

namespace usher::explain {

/// Says which pods an operator may evict, and chooses some to make room. Whether they then get a node is for
/// the `remedy_prover` to find.
class movable_pods {
public:
  /// Both have to outlive it, and the cluster has to be as it is now at each call.
  movable_pods(const plugins::profile_set& profiles, const plugins::node_table& cluster);

  /// Whether their PodDisruptionBudgets let all of them go at once. Static pods, those of DaemonSets, of
  /// gangs and of other schedulers, and those that are only nominated or are terminating, may not be moved.
  bool may_move(const plugins::pod_places& pods);

  /// Further pods of the node that free what is lacking, and may go together with those that are `leaving`:
  /// as few as will do, and of those a small last one. None is among the `spared`. Empty if there are not
  /// enough.
  plugins::pod_places to_free(const std::string& node, std::span<const plugins::shortfall> lacking,
                              const plugins::pod_places& leaving, const std::set<model::pod_uid>& spared);

  /// Has `to_free` pass over a pod that has turned out to have no other place.
  void rule_out(const model::pod& pod) { ruled_out_.insert(pod.uid); }

private:
  bool may_move(const model::pod_ptr& pod, const std::string& node) const;
  const std::vector<const model::disruption_budget*>& budgets_of(const model::pod& pod);
  bool has_room_elsewhere(const model::pod& pod, const std::string& node);

  struct free_room {
    std::string node;
    std::int64_t cpu = 0, memory = 0;
  };

  const plugins::profile_set& profiles_;
  const plugins::node_table& cluster_;
  std::multimap<std::string, const model::disruption_budget*> whole_budgets_; ///< By their namespace.
  std::map<model::pod_uid, std::vector<const model::disruption_budget*>> budgets_;
  std::optional<std::vector<free_room>>
    room_; ///< On the nodes that take another pod. The most cpu comes first.
  std::set<model::pod_uid> ruled_out_;
};

} // namespace usher::explain
