#include "usher/plugins/preemption/group_victims.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"
#include "usher/plugins/preemption/gang_losses.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace usher::plugins {

/// Pods that stay or leave together.
struct victim_selection::unit {
  eviction_rules::standing standing;
  gang_losses::harm harm = gang_losses::harm::itself;
  bool is_native = false;
  std::optional<model::object_key> whole_group;
  std::vector<const placed_pod*> here;
  std::vector<model::pod_ptr> pods; ///< On any node. The most important comes first.
  std::int32_t violations = 0;

  auto worth() const { return std::tuple{standing.rank, standing.priority, harm, is_native, pods.size()}; }
  bool outranks(const unit& other) const {
    return worth() != other.worth() ? worth() > other.worth()
                                    : is_more_important(*pods.front(), *other.pods.front());
  }
};

namespace {

void add_new(std::span<const model::pod_ptr> more, std::vector<model::pod_ptr>& into) {
  std::unordered_set<std::string_view> known;
  for (const auto& each : into)
    known.insert(each->uid);
  std::ranges::copy_if(more, std::back_inserter(into),
                       [&](const auto& each) { return !known.contains(each->uid); });
}

/// The members of the group that are on other nodes. Filters have to know of them.
void add_members_elsewhere(const model::object_key& group, const node_table& cluster, const node_info& node,
                           std::vector<pod_on_node>& into) {
  for (const auto& [uid, member] : cluster.index<group_members>().of(group))
    if (const auto& row = cluster.rows()[member.second]; &row != &node && row.node)
      into.push_back({member.first.get(), &row});
}

} // namespace

/// The least important members of a gang count as those above its minimum. The most valuable unit is first.
std::vector<victim_selection::unit> victim_selection::units_of(std::span<const placed_pod> pods) const {
  std::vector<std::pair<const placed_pod*, eviction_rules::standing>> eligible;
  for (const auto& placed : pods)
    if (const auto standing = rules_.standing_of(*placed.pod))
      eligible.emplace_back(&placed, *standing);
  std::ranges::sort(
    eligible, [](const auto& a, const auto& b) { return is_more_important(*b.first->pod, *a.first->pod); });

  std::vector<unit> units;
  std::unordered_map<model::object_key, std::size_t> whole;
  gang_losses losses{cluster_};
  for (const auto& [placed, standing] : eligible) {
    const auto& pod = *placed->pod;
    unit own{standing, losses.add(pod), !pod.spec.rare->pod_group.empty()};
    const auto key = group_of(pod);
    const auto* group = key ? content_of<model::pod_group>(cluster_.objects()[*key]) : nullptr;
    const bool breaks_up =
      standing.takes_whole_gang && own.harm != gang_losses::harm::itself && !pod.terminating;
    if (group == nullptr || !(group->terms.is_evicted_whole || breaks_up)) {
      own.here = {placed};
      own.pods = {placed->pod};
      units.push_back(std::move(own));
      continue;
    }
    const auto [position, is_new] = whole.try_emplace(*key, units.size());
    if (is_new) {
      if (own.harm == gang_losses::harm::itself && group->terms.minimum > 1)
        own.harm = gang_losses::harm::gang;
      own.whole_group = key;
      for (const auto& [uid, member] : cluster_.index<group_members>().of(*key))
        own.pods.push_back(member.first);
      units.push_back(std::move(own));
    }
    units[position->second].here.push_back(placed);
    if (pod.terminating)
      units[position->second].pods.push_back(placed->pod);
  }
  for (auto& each : units)
    std::ranges::sort(
      each.pods, is_more_important, [](const model::pod_ptr& pod) -> auto& { return *pod; });
  std::ranges::sort(units, &unit::outranks);
  return units;
}

/// The cheapest are taken first. The rules then allow any part of the result too.
std::vector<victim_selection::unit> victim_selection::allowed_among(std::vector<unit> units) const {
  std::vector<unit> allowed;
  std::vector<model::pod_ptr> taken;
  for (auto& each : units | std::views::reverse) {
    const auto before = taken.size();
    add_new(each.pods, taken);
    if (rules_.allows(std::span{taken}.first(before), std::span{taken}.subspan(before)))
      allowed.push_back(std::move(each));
    else
      taken.resize(before);
  }
  std::ranges::reverse(allowed);
  return allowed;
}

std::optional<preemption_cost> victim_selection::least_cost_on(const node_info& node) const {
  std::optional<preemption_cost> least;
  for (const auto& placed : node.pods) {
    if (const auto standing = rules_.standing_of(*placed.pod)) {
      const preemption_cost own{.top_rank = standing->rank,
                                .top_priority = standing->priority,
                                .broken_gangs = static_cast<int>(gang_losses{cluster_}.add(*placed.pod)) - 1};
      least = std::min(own, least.value_or(own));
    }
  }
  return least;
}

eviction_option victim_selection::on(const node_info& node) {
  eviction_option result;
  for (const auto& placed : node.pods)
    if (const auto key = group_of(*placed.pod))
      result.groups.push_back(*key);
  auto units = allowed_among(units_of(node.pods));
  const bool is_limited = !rules_.is_within_limit({});
  if (units.empty() && !is_limited)
    return result;
  std::vector<const placed_pod*> leaving;
  std::vector<pod_on_node> elsewhere;
  for (const auto& each : units) {
    leaving.insert(leaving.end(), each.here.begin(), each.here.end());
    if (each.whole_group)
      add_members_elsewhere(*each.whole_group, cluster_, node, elsewhere);
  }
  trial without{profile_, attempt_, cluster_, node, leaving, std::move(elsewhere)};
  if (result.obstacle = without.filter(); !result.obstacle.verdict.passed())
    return result;

  budget_charges charges{cluster_};
  for (auto& each : units)
    for (const auto& pod : each.pods)
      each.violations += charges.add(*pod) ? 1 : 0;
  result.budgets = charges.budgets();
  std::ranges::stable_partition(units, [](const unit& each) { return each.violations > 0; });

  for (const auto& each : units) {
    const bool goes_with_gang =
      std::ranges::count(result.victims, each.pods.front()->uid, &model::pod::uid) > 0;
    if (!each.whole_group && goes_with_gang)
      continue;
    if (each.whole_group ? without.try_to_keep_group(each.here) : without.try_to_keep(*each.here.front()))
      continue;
    add_new(each.pods, result.victims);
    result.preemption_cost.budget_violations += each.violations;
  }
  if (is_limited && !meet_limit(result.victims))
    result.victims.clear();
  finish(result);
  return result;
}

bool victim_selection::meet_limit(std::vector<model::pod_ptr>& victims) {
  if (!under_limit_) {
    std::vector<placed_pod> all;
    for (auto& pod : rules_.pods_under_limit())
      all.push_back({std::move(pod)});
    auto units = units_of(all);
    under_limit_.emplace();
    for (auto& each : units | std::views::reverse)
      under_limit_->push_back(std::move(each.pods));
  }
  for (const auto& together : *under_limit_) {
    if (rules_.is_within_limit(victims))
      return true;
    const auto before = victims.size();
    add_new(together, victims);
    const auto taken = std::span{victims}.first(before);
    const auto more = std::span{victims}.subspan(before);
    if (std::ranges::none_of(more, [&](const auto& each) { return rules_.helps_with_limit(taken, *each); }) ||
        !rules_.allows(taken, more))
      victims.resize(before);
  }
  return rules_.is_within_limit(victims);
}

void victim_selection::finish(eviction_option& option) const {
  if (option.victims.empty()) { // A PreFilter has turned the pod away, for a reason that no filter sees.
    option.obstacle = {attempt_.refusal};
    return;
  }
  auto& cost = option.preemption_cost;
  cost = weigh_with_gangs(option.victims, cost.budget_violations, cluster_, &option.broken_room);
  if (attempt_.query.victims != victim_search::by_policy)
    return;
  std::pair<std::int64_t, std::int32_t> top{INT64_MIN, INT32_MIN};
  for (const auto& each : option.victims)
    if (const auto standing = rules_.standing_of(*each))
      top = std::max(top, std::pair{standing->rank, standing->priority});
  std::tie(cost.top_rank, cost.top_priority) = top;
}

void complete_groups(eviction_plan& edited, const eviction_plan& offered, const node_table& cluster) {
  std::unordered_set<model::object_key> groups;
  std::unordered_set<model::pod_uid> chosen;
  for (const auto& victim : edited.victims) {
    chosen.insert(victim->uid);
    if (const auto key = group_of(*victim))
      if (const auto* group = content_of<model::pod_group>(cluster.objects()[*key]);
          group != nullptr && group->terms.is_evicted_whole)
        groups.insert(*key);
  }
  for (const auto& victim : offered.victims)
    if (const auto key = group_of(*victim); key && groups.contains(*key) && !chosen.contains(victim->uid))
      edited.victims.push_back(victim);
}

} // namespace usher::plugins
