#pragma once

#include "usher/explain/cluster/disruption_budgets.hpp"

namespace usher::model {

/// Objects that admission and the controllers have yet to see.
struct manifest_set {
  struct workload {
    document source;
    std::size_t place = 0;
  };

  std::vector<workload> workloads; ///< Each name once.
  std::vector<node_ptr> nodes;     ///< They are among the cluster's from the start.
  std::vector<new_pod> pods;
  std::vector<object_ptr> objects;
  std::vector<resource_quota> quotas;
  std::vector<budget_spec> budgets;
  std::vector<autoscaler> autoscalers;
  std::vector<workload_name> unmodelled; ///< Objects with pods that no controller here makes.
};

/// A cluster as it has been read, and a change to it.
struct cluster_input {
  cluster_objects stored;
  /// The cluster's other objects, with the workloads that are written by hand. Its pods are in `stored`.
  /// So are its objects, which are the claims that have been made for those pods.
  manifest_set written;
  /// Of those among `stored` that admission has turned away, each with an error if it lacks a PriorityClass.
  std::map<pod_id, std::pair<refusal, std::string>> refused;
  manifest_set applied;
  bool has_change = false;
  std::vector<object_ptr> owners; ///< Only for a plan of moves: see `plugins::pod_owner`.

  std::shared_ptr<const workload_catalog> catalog;
  std::shared_ptr<const admission> server;
  /// What would matter to a real cluster and is not applied here, and fields that seem to be misspelt.
  std::vector<std::string> caveats;
};

} // namespace usher::model
