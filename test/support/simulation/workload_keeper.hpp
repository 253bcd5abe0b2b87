#pragma once

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/plugins/rebalancing/owners.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <map>

namespace usher::test {

/// The default profile with Rebalancing, and these args.
plugins::profiles_ptr rebalancing_with(std::string_view args);

/// Plays the controllers, the kubelets and the Eviction API for a cluster in memory. Each of its parts acts
/// only when it is called, so a test chooses what is late.
class workload_keeper {
public:
  struct workload {
    std::string kind = "ReplicaSet";
    std::int32_t replicas = 0;
    std::string spec; ///< Of its template. Its pods have the label `app`.
    std::string requests = "cpu: 1";
    std::optional<int> max_unavailable; ///< With it, there is a budget.
    std::string parent;
    std::int32_t min_ready_seconds = 0;
    int made = 0;
  };

  explicit workload_keeper(actors::memory_cluster& cluster) : cluster_(cluster) {}

  /// It has a Ready pod on each of the nodes, and wants no more.
  void add(const std::string& name, workload terms, const std::vector<std::string>& nodes);
  /// For a workload that has been changed.
  void publish(const std::string& name);
  /// In place of `memory_cluster::apply`.
  model::write_result apply(const model::write& what);

  /// Creates the pods that are lacking, and deletes the newest of any surplus.
  void sync_replicas();
  void end_terminating_pods();
  void start_bound_pods();
  void sync_budgets();
  void do_everything();

  /// Of one workload, or with no name of all, by node. Without those that are terminating.
  std::map<std::string, int> placement(std::string_view app = {}) const;
  /// `edit` gets a copy of the pod.
  void change(const std::string& name, const std::function<void(model::pod&)>& edit);

  std::map<std::string, workload> workloads;
  std::map<std::string, model::pod_ptr> pods; ///< By name.
  std::vector<model::pod_ptr> evicted;        ///< As they were.
  model::moves_config_map stored;             ///< With no version, it does not exist.

private:
  void create(const std::string& app, const std::string& name, const std::string& node);
  std::vector<model::pod_ptr> active_pods_of(const std::string& app) const;
  int allowed_disruptions(const std::string& app) const;
  model::write_result store(const model::store_moves& what);
  model::write_result evict(const model::pod_ptr& pod);

  actors::memory_cluster& cluster_;
  std::map<std::string, model::pod_ptr> models_;
  std::map<std::string, int> published_budgets_;
  int uids_ = 0;
  int stored_versions_ = 0;
};

} // namespace usher::test
