#include "usher/plugins/preemption/victims.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/selecting_objects.hpp"

namespace usher::plugins {
namespace {

using pod_list = std::vector<const placed_pod*>;
using budget_index = selecting_objects<model::resource::disruption_budgets, model::disruption_budget>;

pod_list outranked_pods(const node_info& node, std::int32_t priority) {
  pod_list found;
  for (const auto& placed : node.pods)
    if (placed.pod->spec.priority < priority)
      found.push_back(&placed);
  std::ranges::sort(
    found, is_more_important, [](const placed_pod* each) -> auto& { return *each->pod; });
  return found;
}

/// Charges each pod in turn to its budgets, and moves those that overdraw one to the front. Returns how many.
std::size_t put_violations_first(pod_list& pods, budget_charges& charges) {
  pod_list violating;
  pod_list others;
  for (const auto* placed : pods)
    (charges.add(*placed->pod) ? violating : others).push_back(placed);
  std::ranges::copy(others, std::ranges::copy(violating, pods.begin()).out);
  return violating.size();
}

/// The most important victim comes first.
preemption_cost cost_of(std::span<const model::pod_ptr> victims, std::int32_t violations) {
  std::int64_t sum = 0;
  for (const auto& victim : victims)
    sum += std::int64_t{victim->spec.priority} - INT32_MIN;
  return {.budget_violations = violations,
          .top_priority = victims.front()->spec.priority,
          .priority_sum = sum,
          .victims = victims.size(),
          .seniority = -victims.front()->started_at};
}

} // namespace

bool is_more_important(const model::pod& a, const model::pod& b) {
  return std::tie(b.spec.priority, a.started_at, a.namespace_name, a.name, a.uid) <
         std::tie(a.spec.priority, b.started_at, b.namespace_name, b.name, b.uid);
}

bool budget_charges::add(const model::pod& victim) {
  bool violates = false;
  for (const auto* object : nodes_.index<budget_index>().selecting(victim)) {
    const auto& budget = object->as<model::disruption_budget>();
    auto& used = spent_[object];
    if (!victim.labels.empty() && !std::ranges::binary_search(budget.disrupted_pods, victim.name))
      violates |= ++used > budget.disruptions_allowed;
  }
  return violates;
}

std::vector<const model::object*> budget_charges::budgets() const {
  std::vector<const model::object*> charged;
  charged.reserve(spent_.size());
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): the result is read as a set.
  for (const auto& [object, used] : spent_)
    charged.push_back(object);
  return charged;
}

std::size_t count_within_budgets(const node_info& node, std::int32_t priority, budget_charges& charges) {
  auto pods = outranked_pods(node, priority);
  return pods.size() - put_violations_first(pods, charges);
}

eviction_option select_victims(const profile& profile, const attempt& attempt, const node_table& nodes,
                               const node_info& node) {
  auto pods = outranked_pods(node, attempt.pod->spec.priority);
  trial without{profile, attempt, nodes, node, pods};
  eviction_option result{without.filter()};
  if (!result.obstacle.verdict.passed())
    return result;

  auto& victims = result.victims;
  budget_charges charges{nodes};
  const auto violating = put_violations_first(pods, charges);
  result.budgets = charges.budgets();
  std::int32_t violations = 0;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    if (!without.try_to_keep(*pods[i])) {
      victims.push_back(pods[i]->pod);
      violations += i < violating ? 1 : 0;
    }
  }
  if (victims.empty()) // A PreFilter has turned the pod away, for a reason that no filter sees.
    return {{attempt.refusal}};
  result.preemption_cost = weigh(victims, violations);
  return result;
}

preemption_cost weigh(std::vector<model::pod_ptr>& victims, std::int32_t budget_violations) {
  std::ranges::sort(
    victims, is_more_important, [](const model::pod_ptr& each) -> auto& { return *each; });
  return cost_of(victims, budget_violations);
}

const model::resource_list& victim_bounds::largest_request(std::int32_t priority) const {
  const auto is_below = [priority](const auto& each) { return each.first < priority; };
  return std::prev(std::partition_point(largest_.begin() + 1, largest_.end(), is_below))->second;
}

victim_bounds::victim_bounds(const node_info& node)
  : has_group_members_(
      std::ranges::any_of(node.pods, [](const auto& each) { return group_of(*each.pod).has_value(); })) {
  std::vector<std::tuple<std::int32_t, std::int64_t, const model::resource_list*>> ranks; // With seniority.
  ranks.reserve(node.pods.size());
  for (const auto& placed : node.pods)
    ranks.emplace_back(placed.pod->spec.priority, -placed.pod->started_at, &placed.pod->spec.uses.request);
  std::ranges::sort(ranks);
  largest_.emplace_back(INT32_MIN, model::resource_list{});
  for (const auto& [priority, seniority, request] : ranks) {
    request->for_each([this, level = priority](std::string_view resource, std::int64_t amount) {
      const auto more = amount - largest_.back().second[resource];
      if (more > 0 && largest_.back().first != level)
        largest_.emplace_back(level, model::resource_list{largest_.back().second});
      if (more > 0)
        largest_.back().second.add(resource, more);
    });
  }
  ranks.resize(std::min<std::size_t>(ranks.size(), most_counted));
  for (std::int64_t sum = 0; const auto& [priority, seniority, request] : ranks)
    least_costs_.push_back({.top_priority = priority,
                            .priority_sum = sum += std::int64_t{priority} - INT32_MIN,
                            .victims = least_costs_.size() + 1,
                            .seniority = seniority});
  if (least_costs_.empty())
    least_costs_.push_back({.top_priority = INT32_MAX});
}

} // namespace usher::plugins
