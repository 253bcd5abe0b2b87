#pragma once

#include "usher/explain/controllers/controller_manager.hpp"

namespace usher::model {

struct budget_spec {
  object_key key;
  std::optional<label_selector> selector; ///< Absent selects no pod.
  std::optional<portion> min_available;
  std::optional<portion> max_unavailable;
  bool always_evicts_unhealthy = false;
  std::optional<std::int64_t> allowed; ///< By its status, if a controller has written that.
};

budget_spec decode_budget_spec(const field& source);

/// The disruption controller, and the part of the Eviction API that asks the budgets.
class disruption_budgets {
public:
  disruption_budgets(cluster_state& cluster, controller_manager& controllers)
    : cluster_(cluster), controllers_(controllers) {}

  /// Each takes the place of one with its name. Where a status differs from what the pods in the input come
  /// to, the status is believed, as the input may lack pods or their conditions.
  void put(std::span<const budget_spec> added);
  /// A pod has been created, bound or removed.
  void notice(pod_id id);
  /// Gives the scheduler what the budgets allow now.
  void publish();

  /// The names of those that select the pod.
  std::vector<std::string> covering(const pod& subject) const;
  /// In the server's words. Nothing if the pod may be evicted now.
  std::optional<std::string> why_not_evicted(pod_id id);

  struct shortfall {
    std::int64_t desired = 0;
    std::int64_t healthy = 0;
  };
  /// For each that has fewer healthy pods than it needs, by `namespace/name`. Unless `of` is given, only
  /// among those that select some pod; otherwise among those that select that one.
  std::map<std::string, shortfall> shortfalls(const pod* of = nullptr);

private:
  struct budget {
    budget_spec spec;
    std::set<pod_id> selected, healthy;
    std::map<workload_name, std::size_t> owners; ///< With how many of the selected pods each has.
    std::int64_t unseen = 0;                     ///< The healthy pods that the status has, beyond those.
  };
  struct figures {
    shortfall pods;
    std::int64_t allowed = 0;
  };

  void index();
  std::vector<std::size_t> positions_for(const pod& subject) const;
  void count(budget& into, pod_id id);
  figures figures_of(const budget& subject);

  cluster_state& cluster_;
  controller_manager& controllers_;
  std::vector<budget> all_;
  /// By namespace and one label that the selector requires, or by namespace alone.
  std::unordered_map<std::string, std::vector<std::size_t>> by_label_;
  std::set<std::size_t> unpublished_;
};

} // namespace usher::model
