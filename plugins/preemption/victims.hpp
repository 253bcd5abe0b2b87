#pragma once

#include "usher/plugins/framework/filter_node.hpp"

namespace usher::plugins {

/// What evicting a set of pods costs. The members are in the order in which they decide, and lower is better.
struct preemption_cost {
  std::int32_t budget_violations = 0;
  std::int64_t top_rank = 0; ///< By a preemption policy.
  std::int32_t top_priority = 0;
  /// How many gangs fall below their minimum. It is -1 if all victims are of gangs that are below it already.
  std::int32_t broken_gangs = 0;
  std::int64_t misfit = 0;       ///< How ill the size of those gangs suits what the preemptor needs.
  std::int64_t priority_sum = 0; ///< Each one is raised by 2³¹, so that no victim lowers it.
  std::uint64_t victims = 0;
  std::int64_t seniority = 0; ///< Minus the start of the oldest victim of the top priority.

  std::strong_ordering operator<=>(const preemption_cost&) const = default;
};

/// How one node could be made to fit a pod, or why it cannot.
struct eviction_option {
  /// What is left with every less important pod gone. It passes, with no victims, if there is no such pod.
  filter_outcome obstacle;
  std::vector<model::pod_ptr> victims; ///< The most important comes first. Empty if there is an obstacle.
  plugins::preemption_cost preemption_cost;
  /// Those that cover a pod that might have gone, in the table that was searched.
  std::vector<const model::object*> budgets;
  std::vector<model::object_key> groups; ///< The PodGroups that it depends on.
  model::resource_list broken_room; ///< What the members of the gangs that it breaks request, on all nodes.
};

/// Charges would-be victims to their disruption budgets, one after another.
class budget_charges {
public:
  explicit budget_charges(const node_table& nodes) : nodes_(nodes) {}

  /// Returns whether evicting this pod too would overdraw a budget.
  bool add(const model::pod& victim);
  /// In no order.
  std::vector<const model::object*> budgets() const;

private:
  const node_table& nodes_;
  std::unordered_map<const model::object*, std::int32_t> spent_;
};

/// By priority, and then by age.
bool is_more_important(const model::pod& a, const model::pod& b);

/// Puts the most important victim first. There is at least one.
preemption_cost weigh(std::vector<model::pod_ptr>& victims, std::int32_t budget_violations);

/// What can be said of the victims on one node, whoever preempts.
class victim_bounds {
public:
  static constexpr std::uint8_t most_counted = 32;

  explicit victim_bounds(const node_info& node);

  /// No set of so many of the node's pods, or more, costs less to evict.
  const preemption_cost& least_cost(std::size_t victims) const {
    return least_costs_[std::clamp<std::size_t>(victims, 1, least_costs_.size()) - 1];
  }
  bool has_group_members() const { return has_group_members_; }
  /// No pod of the node that is below this priority requests more of anything.
  const model::resource_list& largest_request(std::int32_t priority) const;

private:
  std::vector<preemption_cost> least_costs_; ///< Of the one least important pod, of the two, and so on.
  /// By priority, among the pods up to that one. It has only those where it grows.
  std::vector<std::pair<std::int32_t, model::resource_list>> largest_;
  bool has_group_members_ = false;
};

/// How many of the node's pods below this priority `select_victims` takes to overdraw no budget.
std::size_t count_within_budgets(const node_info& node, std::int32_t priority, budget_charges& charges);

/// Takes every pod of lower priority off the node, and lets each one stay that can. Those whose eviction
/// would violate a disruption budget get the first chance, and otherwise the more important ones.
eviction_option select_victims(const profile& profile, const attempt& attempt, const node_table& nodes,
                               const node_info& node);

} // namespace usher::plugins
