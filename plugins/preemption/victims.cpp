#include "usher/plugins/preemption/victims.hpp"

#include "usher/plugins/census/selecting_objects.hpp"

namespace usher::plugins {
namespace {

using pod_list = std::vector<const placed_pod*>;
using budgets = selecting_objects<model::resource::disruption_budgets, model::disruption_budget>;

bool is_more_important(const model::pod& a, const model::pod& b) {
  return std::tie(b.spec.priority, a.started_at, a.namespace_name, a.name, a.uid) <
         std::tie(a.spec.priority, b.started_at, b.namespace_name, b.name, b.uid);
}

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
std::size_t put_violations_first(pod_list& pods, const budgets& index) {
  std::unordered_map<const model::object*, std::int32_t> spent;
  pod_list violating;
  pod_list others;
  for (const auto* placed : pods) {
    const auto& pod = *placed->pod;
    bool violates = false;
    for (const auto* object : index.selecting(pod)) {
      const auto& budget = object->as<model::disruption_budget>();
      if (!pod.labels.empty() && !std::ranges::binary_search(budget.disrupted_pods, pod.name))
        violates |= ++spent[object] > budget.disruptions_allowed;
    }
    (violates ? violating : others).push_back(placed);
  }
  std::ranges::copy(others, std::ranges::copy(violating, pods.begin()).out);
  return violating.size();
}

} // namespace

eviction_option select_victims(const profile& rules, const attempt& plan, const node_table& nodes,
                               const node_info& node) {
  auto pods = outranked_pods(node, plan.pod->spec.priority);
  trial without{rules, plan, nodes, node, pods};
  eviction_option result{without.filter()};
  if (!result.obstacle.verdict.passed())
    return result;

  auto& [obstacle, victims, harm] = result;
  const auto violating = put_violations_first(pods, nodes.index<budgets>());
  for (std::size_t i = 0; i < pods.size(); ++i) {
    if (without.try_to_keep(*pods[i]))
      continue;
    victims.push_back(pods[i]->pod);
    harm.budget_violations += i < violating ? 1 : 0;
    harm.priority_sum += std::int64_t{victims.back()->spec.priority} - INT32_MIN;
  }
  if (victims.empty()) // A PreFilter has turned the pod away, for a reason that no filter sees.
    return {{plan.refusal}};
  std::ranges::sort(
    victims, is_more_important, [](const model::pod_ptr& each) -> auto& { return *each; });
  harm.top_priority = victims.front()->spec.priority;
  harm.victims = victims.size();
  harm.seniority = -victims.front()->started_at;
  return result;
}

} // namespace usher::plugins
