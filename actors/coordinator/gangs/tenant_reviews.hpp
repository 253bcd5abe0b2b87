#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/actors/coordinator/pod_group_cache.hpp"

namespace usher::actors {

/// Asks the queue policy for its news, wakes the pods that it names, and has the tenants' statuses written.
/// That takes at most a twentieth of the time, and statuses are written once a second at most.
class tenant_reviews {
public:
  tenant_reviews(clients& peers, pod_group_cache& groups, run_policy policy)
    : peers_(peers), groups_(groups), policy_(policy) {}

  /// Not during a gang's cycle. Without timers it acts only if no pod `is_ready` for a turn.
  void advance(bool is_ready);
  std::optional<model::instant> next_deadline() const;

  void add_to(model::readings& result) const;

private:
  /// Null unless some profile has one, and the cluster its API.
  const plugins::queue_policy* policy_in_use() const;

  clients& peers_;
  pod_group_cache& groups_;
  run_policy policy_;
  bool has_news_ = false;
  bool owes_statuses_ = false;
  model::instant next_review_ = model::instant::min();
  model::instant next_statuses_ = model::instant::min();
};

/// In cores, bytes or units.
double in_base_units(std::string_view resource, double amount);

} // namespace usher::actors
