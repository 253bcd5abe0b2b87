#include "usher/explain/causes/causes.hpp"

#include "usher/explain/causes/hiding.hpp"
#include "usher/explain/causes/inspection.hpp"
#include "usher/explain/sandbox/node_choice.hpp"
#include "usher/plugins/extenders/extender_plugin.hpp"
#include "usher/plugins/node_affinity.hpp"

#include <bit>
#include <numeric>

namespace usher::explain {

namespace {

constexpr std::size_t most_runners_up = 200;

/// For a node that the filters pass, and the extenders or the gang's domain do not.
cause rejection_of(const explanation& what, const std::string& node, redactor& words) {
  const auto& rejected = what.ranking.rejected;
  const auto found = std::ranges::lower_bound(rejected, node, {}, &plugins::rejected_node::node);
  if (found == rejected.end() || found->node != node || found->plugins == 0 || !what.general.empty())
    return {};
  const auto plugin = static_cast<plugins::plugin_id>(std::countr_zero(found->plugins));
  const auto* extenders = plugins::extender_plugin::of(*what.profile);
  const auto text =
    has_outside_texts(what) ? words.masked(found->verdict.message()) : found->verdict.message();
  return {.obstacles = {plugins::obstacle{
            .kind = text, .detail = text, .reason = text, .plugin = what.profile->name_of(plugin)}},
          .is_by_extenders = extenders != nullptr && extenders->id() == plugin};
}

node_match match_of(const model::pod& pod, const model::node& node, const plugins::obstacles& found) {
  // The profile may add an affinity of its own.
  if (!selects(pod, node) ||
      std::ranges::count(found, plugins::node_affinity::name, &plugins::obstacle::plugin) > 0)
    return node_match::not_selected;
  return tolerates(pod, node) ? node_match::selected_and_tolerated : node_match::selected;
}

/// The group has all its nodes among the runners-up, by name.
void choose_closest(cause& group) {
  auto& all = group.runners_up;
  for (const auto& each : all)
    group.nodes.push_back(each.node);
  std::ranges::stable_sort(all, {}, [](const obstructed_node& each) { return gap_of(each.obstacles); });
  const auto closest = std::ranges::find(group.nodes, all.front().node);
  std::rotate(group.nodes.begin(), closest, closest + 1);
  group.obstacles = std::move(all.front().obstacles);
  all.resize(std::min(all.size(), 1 + most_runners_up));
  all.erase(all.begin());
}

} // namespace

double gap_of(const plugins::obstacles& found) {
  return std::accumulate(found.begin(), found.end(), 0.0,
                         [](double sum, const auto& each) { return sum + each.gap; });
}

void find_causes(explanation& into, const plugins::node_table& nodes, redactor& words) {
  inspection filters{*into.profile, into.attempt.pod, nodes, words};
  std::ranges::copy(filters.general(), std::back_inserter(into.general));
  const auto is_in_domain = [&](const model::node& node) {
    return !into.gang || into.gang->within.domain.key.empty() ||
           has_labels(node.labels, {into.gang->within.domain});
  };
  std::map<std::string_view, const plugins::node_info*> by_name;
  for (const auto& row : nodes.rows())
    if (row.node && (into.asked.node.empty() ? is_in_domain(*row.node) : row.node->name == into.asked.node))
      by_name[row.node->name] = &row;
  std::map<std::pair<node_match, std::vector<std::string>>, cause> groups;
  for (const auto& [name, row] : by_name) {
    cause own{.obstacles = filters.on(*row)};
    if (own.obstacles.empty())
      own = rejection_of(into, row->node->name, words);
    if (own.obstacles.empty() && into.general.empty())
      continue;
    std::vector<std::string> kinds;
    for (const auto& each : own.obstacles)
      kinds.push_back(each.kind);
    const auto match = match_of(*into.attempt.pod, *row->node, own.obstacles);
    auto& group = groups[{match, std::move(kinds)}];
    group.match = match;
    group.is_by_extenders = own.is_by_extenders;
    group.runners_up.push_back({row->node->name, std::move(own.obstacles)});
  }
  for (auto& [key, group] : groups) {
    choose_closest(group);
    into.causes.push_back(std::move(group));
  }
  std::ranges::sort(into.causes, {}, [](const cause& each) {
    return std::tuple{each.match, !each.obstacles.empty(), -std::ssize(each.nodes),
                      std::string_view{each.nodes.front()}};
  });
}

} // namespace usher::explain
