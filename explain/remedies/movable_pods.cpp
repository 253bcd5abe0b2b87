#include "usher/explain/remedies/movable_pods.hpp"

#include "usher/explain/sandbox/node_choice.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/selecting_objects.hpp"

#include <algorithm>

namespace usher::explain {

namespace {

constexpr std::size_t most_pods_moved = 16;

using shortfalls = std::vector<plugins::shortfall>;

/// What is still lacking once these pods have left.
shortfalls left_after(std::span<const plugins::shortfall> lacking, const plugins::pod_places& pods) {
  shortfalls left;
  for (auto each : lacking) {
    for (const auto& [pod, node] : pods)
      each.amount -= std::min(each.amount, pod->spec.uses.request[each.resource]);
    if (each.amount > 0)
      left.push_back(std::move(each));
  }
  return left;
}

/// Lower is better: first those that are enough, from the smallest, and then those that free the most.
auto rank_for_moving(const model::pod& pod, const shortfalls& lacking) {
  double freed = 0, size = 0;
  for (const auto& [resource, amount] : lacking) {
    const auto share = static_cast<double>(pod.spec.uses.request[resource]) / static_cast<double>(amount);
    freed += std::min(share, 1.0);
    size += share;
  }
  return std::tuple{-freed, size, pod.spec.priority, std::string_view{pod.name},
                    std::string_view{pod.namespace_name}};
}

} // namespace

movable_pods::movable_pods(const plugins::profile_set& profiles, const plugins::node_table& cluster)
  : profiles_(profiles), cluster_(cluster) {
  // For an eviction an empty selector covers the whole namespace, although for preemption it covers no pod.
  for (const auto& [key, object] : cluster.objects_of(model::resource::disruption_budgets))
    if (const auto& budget = object->as<model::disruption_budget>(); budget.selector.requirements.empty())
      whole_budgets_.emplace(key.namespace_name, &budget);
}

bool movable_pods::may_move(const model::pod_ptr& pod, const std::string& node) const {
  const auto* row = cluster_.find(node);
  return row != nullptr && std::ranges::count(row->nominees, pod) == 0 && !pod->terminating &&
         !comes_with_node(*pod, node) && !group_of(*pod) && profiles_.of(*pod) != nullptr;
}

const std::vector<const model::disruption_budget*>& movable_pods::budgets_of(const model::pod& pod) {
  const auto [entry, is_new] = budgets_.try_emplace(pod.uid);
  if (!is_new)
    return entry->second;
  using index = plugins::selecting_objects<model::resource::disruption_budgets, model::disruption_budget>;
  for (const auto* each : cluster_.index<index>().selecting(pod))
    entry->second.push_back(&each->as<model::disruption_budget>());
  for (auto [each, end] = whole_budgets_.equal_range(pod.namespace_name); each != end; ++each)
    entry->second.push_back(each->second);
  return entry->second;
}

bool movable_pods::may_move(const plugins::pod_places& pods) {
  std::map<const model::disruption_budget*, std::int32_t> spent;
  std::set<std::string_view> seen;
  for (const auto& [pod, node] : pods) {
    if (!seen.insert(pod->uid).second)
      continue;
    if (!may_move(pod, node))
      return false;
    const auto& budgets = budgets_of(*pod);
    if (budgets.size() > 1) // The API server refuses to evict such a pod.
      return false;
    for (const auto* each : budgets)
      if (!std::ranges::binary_search(each->disrupted_pods, pod->name) &&
          ++spent[each] > each->disruptions_allowed)
        return false;
  }
  return seen.size() <= most_pods_moved;
}

/// It saves a whole decision for each pod of a full cluster.
bool movable_pods::has_room_elsewhere(const model::pod& pod, const std::string& node) {
  if (!room_) {
    room_.emplace();
    for (const auto& row : cluster_.rows())
      if (const auto& used = row.used.request; row.node && used.pods < row.node->allocatable.pods)
        room_->push_back({row.node->name, std::max<std::int64_t>(0, row.node->allocatable.cpu - used.cpu),
                          std::max<std::int64_t>(0, row.node->allocatable.memory - used.memory)});
    std::ranges::sort(*room_, std::greater{}, &free_room::cpu);
  }
  const auto& wanted = pod.spec.uses.request;
  for (auto each = room_->begin(); each != room_->end() && each->cpu >= wanted.cpu; ++each)
    if (each->memory >= wanted.memory && each->node != node)
      return true;
  return false;
}

plugins::pod_places movable_pods::to_free(const std::string& node,
                                          std::span<const plugins::shortfall> lacking,
                                          const plugins::pod_places& leaving,
                                          const std::set<model::pod_uid>& spared) {
  const auto& row = *cluster_.find(node);
  if (std::ranges::any_of(lacking,
                          [&](const auto& each) { return each.amount > row.used.request[each.resource]; }))
    return {};
  std::vector<model::pod_ptr> candidates;
  for (const auto& [pod, reservations] : row.pods)
    if (!spared.contains(pod->uid) && !ruled_out_.contains(pod->uid) &&
        std::ranges::count(leaving, pod, &plugins::pod_places::value_type::first) == 0 &&
        has_room_elsewhere(*pod, node))
      candidates.push_back(pod);
  plugins::pod_places chosen;
  for (auto left = left_after(lacking, {}); !left.empty(); left = left_after(lacking, chosen)) {
    const auto rank = [&](const model::pod_ptr& each) { return rank_for_moving(*each, left); };
    const auto next = std::ranges::min_element(candidates, {}, rank);
    if (next == candidates.end() || std::get<0>(rank(*next)) == 0)
      return {};
    chosen.emplace_back(*next, node);
    candidates.erase(next);
    auto all = leaving;
    all.insert(all.end(), chosen.begin(), chosen.end());
    if (!may_move(all))
      chosen.pop_back();
  }
  for (auto position = chosen.size(); position-- > 0;) {
    auto fewer = chosen;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(position));
    if (left_after(lacking, fewer).empty())
      chosen = std::move(fewer);
  }
  return chosen;
}

} // namespace usher::explain
