#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/preemption/victims.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

/// `select_victims` by any rules, and with regard to gangs. Lone pods and members above a minimum go before
/// those whose loss breaks a gang, and a member of a native group outranks a lone pod of its priority. A
/// group that is evicted whole is one victim, with its members on every node.
///
/// It is made for one attempt. `cluster` has to have every node, and the PodGroups.
class victim_selection {
public:
  victim_selection(const profile& profile, const attempt& attempt, const node_table& cluster,
                   const eviction_rules& rules)
    : profile_(profile), attempt_(attempt), cluster_(cluster), rules_(rules) {}

  eviction_option on(const node_info& node);
  /// What the cheapest victim on the node costs, without regard to budgets. Nothing if there is none.
  std::optional<preemption_cost> least_cost_on(const node_info& node) const;

private:
  struct unit;

  std::vector<unit> units_of(std::span<const placed_pod> pods) const;
  std::vector<unit> allowed_among(std::vector<unit> units) const;
  /// Adds victims from any node until the pod is within its limit, and returns whether it is.
  bool meet_limit(std::vector<model::pod_ptr>& victims);
  void finish(eviction_option& option) const;

  const profile& profile_;
  const attempt& attempt_;
  const node_table& cluster_;
  const eviction_rules& rules_;
  /// For `meet_limit`, from the cheapest: pods that go together.
  std::optional<std::vector<std::vector<model::pod_ptr>>> under_limit_;
};

/// For a plan that an extender has edited: if it still has a member of a group that is evicted whole, it gets
/// back the others that were `offered`, on whichever node.
void complete_groups(eviction_plan& edited, const eviction_plan& offered, const node_table& cluster);

} // namespace usher::plugins
