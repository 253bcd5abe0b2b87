#pragma once

#include "usher/explain/plans/working_cluster.hpp"

namespace usher::explain {

/// Which pods are where their node affinity, or someone's required pod affinity or anti-affinity, would not
/// let them go. A pod that comes with its node has no other, and is never misplaced.
class misplacements {
public:
  /// Until the next `forget` it is right only for the cluster as it is now.
  explicit misplacements(const working_cluster& cluster);

  /// Of both sides of a conflict.
  std::vector<pod_index> all() const;
  /// 0 if the pod is well placed. It counts each pod that it is in conflict with.
  std::int32_t faults_of(pod_index index) const;
  /// For a pod that has a fault.
  std::string reason_for(pod_index index) const;
  /// For a pod that has left this node, where it was as `before`.
  void forget(pod_index index, const model::pod& before, node_index from);

private:
  struct neighbours {
    std::int32_t counted = 0;
    std::int32_t carriers = 0;
  };

  void count(const scheduling::pod_rule& rule, const model::pod& pod, node_index host, std::int32_t step);
  plugins::domain_id domain_of(const scheduling::pod_rule& rule, node_index host) const;
  bool has_left_its_selection(const plan_pod& pod) const;
  std::int32_t faults_under(const scheduling::pod_rule& rule, const plan_pod& pod) const;

  const working_cluster& cluster_;
  /// For the terms of anti-affinity. Unlike the table's counts, these leave out terminating pods.
  boost::unordered_flat_map<std::pair<const scheduling::pod_rule*, plugins::domain_id>, neighbours>
    neighbours_;
};

} // namespace usher::explain
