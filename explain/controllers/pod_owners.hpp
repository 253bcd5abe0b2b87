#pragma once

#include "usher/explain/state/cluster_state.hpp"
#include "usher/explain/workloads/workload_catalog.hpp"

namespace usher::model {

/// Which pods are whose. Those of a ReplicaSet count as its Deployment's. Nothing is looked up until it is
/// asked.
class pod_owners {
public:
  pod_owners(cluster_state& cluster, const workload_catalog& catalog)
    : cluster_(cluster), catalog_(catalog) {}

  /// Null for a static pod, and for one with no controller.
  const workload_name* owner_of(pod_id id);
  /// With those that are gone.
  const std::vector<pod_id>& pods_of(const workload_name& id);
  std::vector<workload_name> all();

  void assign(pod_id pod, const workload_name& id);
  /// Gives the workload the pods without an owner that it selects. A Deployment gets those of such
  /// ReplicaSets.
  void adopt(const workload_spec& workload);

private:
  using table = std::map<workload_name, std::vector<pod_id>>;

  void catch_up();
  workload_name name_in(const pod_record& record) const;

  cluster_state& cluster_;
  const workload_catalog& catalog_;
  table pods_;
  std::vector<const workload_name*> owners_;
  std::unordered_map<std::string, std::vector<pod_id>> unowned_; ///< By namespace.
};

} // namespace usher::model
