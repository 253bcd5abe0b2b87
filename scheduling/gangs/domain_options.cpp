#include "usher/scheduling/gangs/domain_options.hpp"

#include "usher/scheduling/gangs/min_resources.hpp"
#include "usher/scheduling/gangs/preferred_domains.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

constexpr std::size_t most_preferred_parts = 8;

std::vector<model::pod_ptr> pods_of(const gang_assignment& members) {
  std::vector<model::pod_ptr> pods;
  pods.reserve(members.assigned.size());
  for (const auto& each : members.assigned)
    pods.push_back(each.chosen.attempt->pod);
  return pods;
}

/// The room of pods that the gang may evict counts only if no domain will do without it.
void find_resource_gaps(std::span<domain_option> options, const gang_setting& setting,
                        const plugins::node_table& cluster) {
  const gang_room room{setting, {}, cluster};
  const auto find_with = [&](const plugins::eviction_rules* rules) {
    for (auto& each : options)
      each.resource_gap = resource_gap(setting.who, room, each.where, rules);
    return std::ranges::any_of(options, [](const domain_option& each) { return each.resource_gap.empty(); });
  };
  if (!find_with(nullptr))
    if (const auto rules = setting.eviction_rules())
      find_with(rules.get());
}

} // namespace

std::vector<domain_option> options_for(const gang_setting& setting, std::vector<plugins::domain> domains,
                                       const room_bound& room, const plugins::node_table& cluster) {
  std::vector<domain_option> options;
  options.reserve(domains.size());
  for (auto& each : domains) {
    const auto bound = room.in(each, false);
    auto within = plugins::confinement::to(setting.in.plugin.id, each);
    options.push_back({.where = std::move(each), .bound = bound, .within = std::move(within)});
  }
  if (setting.who.terms().least_resources != model::resource_list{})
    find_resource_gaps(options, setting, cluster);
  return options;
}

void rank_options(std::vector<domain_option>& all, const gang_setting& setting,
                  const plugins::node_table& cluster) {
  if (all.size() <= 1)
    return;
  std::vector<plugins::proposal> best_cases;
  best_cases.reserve(all.size());
  for (const auto& each : all)
    best_cases.push_back({setting.who, each.where, setting.who.pending});
  const auto totals = score_proposals(*setting.profile, best_cases, cluster);
  for (std::size_t i = 0; i < all.size(); ++i)
    all[i].upper_bound = totals[i];
  std::ranges::stable_sort(all, std::greater{}, &domain_option::upper_bound);
}

std::vector<domain_option> preferred_options(std::span<const domain_option> all, const gang_setting& setting,
                                             const plugins::node_table& cluster) {
  const auto keys = preferred_keys_of(setting.who, all.front().where);
  if (keys.empty())
    return {};
  const gang_room room{setting, setting.who.pending, cluster};
  std::map<std::vector<std::size_t>, std::vector<domain_option>> by_spread;
  for (const auto& whole : all)
    if (whole.resource_gap.empty() && whole.bound == setting.who.pending.size())
      for (auto& [where, spread] : preferred_parts_of(whole.where, keys, room, setting.who))
        by_spread[spread].push_back({.where = std::move(where), .within = whole.within});
  std::vector<domain_option> preferred;
  for (auto& [spread, parts] : by_spread) {
    rank_options(parts, setting, cluster);
    parts.resize(std::min(parts.size(), most_preferred_parts - preferred.size()));
    std::ranges::move(parts, std::back_inserter(preferred));
  }
  return preferred;
}

domain_option* best_option(std::span<domain_option> options, const gang_setting& setting,
                           const plugins::node_table& cluster) {
  std::vector<domain_option*> feasible;
  for (auto& each : options)
    if (takes_minimum(each.fitted))
      feasible.push_back(&each);
  if (feasible.size() <= 1)
    return feasible.empty() ? nullptr : feasible.front();
  std::vector<std::vector<model::pod_ptr>> pods;
  std::vector<plugins::proposal> all;
  pods.reserve(feasible.size());
  all.reserve(feasible.size());
  for (const auto* each : feasible)
    all.push_back({setting.who, each->where, pods.emplace_back(pods_of(*each->fitted))});
  const auto totals = score_proposals(*setting.profile, all, cluster);
  const auto beats = [&](std::size_t a, std::size_t b) {
    return std::tuple{totals[a], pods[a].size(), all[b].domain.label.value} >
           std::tuple{totals[b], pods[b].size(), all[a].domain.label.value};
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i < feasible.size(); ++i)
    best = beats(i, best) ? i : best;
  return feasible[best];
}

} // namespace usher::scheduling
