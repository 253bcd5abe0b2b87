#pragma once

#include "usher/actors/coordinator/gangs/deferred_pods.hpp"
#include "usher/actors/coordinator/gangs/running_gangs.hpp"
#include "usher/actors/coordinator/gangs/tenant_reviews.hpp"

namespace usher::actors {

/// The parts that look after gangs and queues between their turns, and when each of them runs.
struct gang_upkeep {
  gang_upkeep(clients& all_peers, pod_group_cache& all_groups, const preemption_tracker& preemption,
              run_policy policy, const model::logger& log);

  /// For each update of a pod, once the cache has it.
  void observe(const model::update<model::pod>& update);
  /// For each update of a node, while the cache has the node.
  void observe(const plugins::node_info& row);
  /// Brings the reservations up to date, and publishes that. Only for a leader that has its lists, and not
  /// while a cycle freezes the cache.
  void update_reservations();
  std::optional<model::instant> next_deadline() const;
  void add_to(model::readings& result) const;

  clients& peers;
  pod_group_cache& groups;
  waiting_gangs waiting;
  running_gangs running;
  deferred_pods deferred;
  tenant_reviews tenants;
};

} // namespace usher::actors
