#pragma once

#include "usher/explain/cluster/disruption_budgets.hpp"

#include <deque>

namespace usher::model {

/// Whether a drain leaves the pod where it is: a static pod, or one of a DaemonSet.
inline bool stays_with_node(const pod_record& record) {
  return record.facts.kept_by >= pod_facts::owner::daemon_set;
}

/// Evicts the pods of some nodes as `kubectl drain` does: all at once, and each again for as long as it is
/// refused.
class drain {
public:
  drain(cluster_state& cluster, disruption_budgets& budgets, const std::set<std::string>& nodes);

  /// Evicts what the budgets allow now.
  void step();

  /// As they were on their nodes.
  const std::vector<std::pair<pod_id, pod_ptr>>& evicted() const { return evicted_; }

  struct blockage {
    std::vector<std::string> budgets;
    std::string message; ///< The server's answer for the first of the pods.
    std::vector<pod_ptr> pods;
  };
  std::vector<blockage> blocked();

private:
  cluster_state& cluster_;
  disruption_budgets& budgets_;
  /// By the budgets that cover them. Those that are not ready come first, as they may go when the others may
  /// not.
  std::map<std::vector<std::string>, std::deque<std::pair<pod_id, std::string>>> waiting_;
  std::vector<std::pair<pod_id, pod_ptr>> evicted_;
};

} // namespace usher::model
