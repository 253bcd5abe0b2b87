#include "usher/plugins/indexes/pods/count_scanner.hpp"
#include "usher/plugins/indexes/pods/query_index.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

struct hard_constraint {
  domain_counts counts;
  /// How far a domain may be above the emptiest before the pod arrives.
  std::int32_t leeway = 0;
  std::int32_t min_domains = 1;
  /// Absent while there are fewer domains than `minDomains`. The emptiest then counts as having no pod.
  std::optional<lowest_counts> lowest;

  std::int32_t emptiest() const { return lowest ? lowest->first : 0; }

  /// The emptiest count, if one domain were to go from `before` to `after`.
  std::int32_t emptiest_after(std::int32_t before, std::int32_t after) const {
    if (!lowest || before == after)
      return emptiest();
    return std::min(after, before == lowest->first ? lowest->second : lowest->first);
  }
};

using hard_constraints = std::vector<hard_constraint>;

constexpr std::uint8_t lacks_label = filter_cell::first_kind;
constexpr std::uint8_t too_skewed = lacks_label + 1;

hard_constraint counted(const pod_set& pods, const shared_scope& nodes, std::int32_t leeway,
                        std::int32_t min_domains, const node_table& cluster) {
  auto found = count_by_domain(cluster, pods, nodes);
  const bool has_enough = std::cmp_greater_equal(found.domains, min_domains);
  return {std::move(found.counts), leeway, min_domains,
          has_enough ? std::optional{found.lowest} : std::nullopt};
}

} // namespace

pre_filter_result pod_topology_spread::pre_filter(const model::pod& pod, const node_table& cluster) const {
  hard_constraints constraints;
  for (auto& rule : constraints_.rules_for(pod, spread_constraints::kind::hard, cluster)) {
    const auto leeway = rule.max_skew - (rule.pods.selects(pod) ? 1 : 0);
    constraints.push_back(
      counted(std::move(rule.pods), std::move(rule.nodes), leeway, rule.min_domains, cluster));
  }
  if (constraints.empty())
    return {verdict::skip()};
  return {.note = state::of(std::move(constraints))};
}

state pod_topology_spread::recount_hard(const state& note, const node_table& cluster) {
  hard_constraints constraints;
  for (const auto& each : note.as<hard_constraints>())
    constraints.push_back(
      counted(each.counts.group, each.counts.scope, each.leeway, each.min_domains, cluster));
  return state::of(std::move(constraints));
}

verdict pod_topology_spread::filter(const subject& who, const node_info& node) const {
  for (const auto& each : who.note.as<hard_constraints>()) {
    if (each.counts.domain_of(*node.node) == nullptr)
      return verdict::unresolvable(
        "node(s) didn't match pod topology spread constraints (missing required label)");
    const auto present = each.counts.around(who.nodes, node);
    const auto supposed = present + each.counts.shift(who.what_if, *node.node);
    auto emptiest = each.emptiest_after(present, supposed);
    if (!who.what_if.removed_elsewhere.empty())
      for (const auto& [row, shift] : each.counts.shifts_elsewhere(who.what_if, *node.node))
        emptiest = std::min(emptiest, each.counts.around(who.nodes, *row) + shift);
    if (supposed - emptiest > each.leeway)
      return verdict::unschedulable("node(s) didn't match pod topology spread constraints");
  }
  return {};
}

scanner_ptr pod_topology_spread::filter_scanner(const subject& who, instruction_set set) const {
  auto checks = std::make_unique<count_filter>(who.nodes, set);
  for (const auto& each : who.note.as<hard_constraints>()) {
    const auto most = std::min<std::int64_t>(std::int64_t{each.emptiest()} + each.leeway, INT32_MAX);
    checks->add(each.counts,
                {.limit = static_cast<points>(most), .without_domain = lacks_label, .above = too_skewed});
  }
  return checks;
}

std::optional<signature> pod_topology_spread::filter_signature(const model::pod& /*pod*/,
                                                               const state& note) const {
  return signature::with_volatile_counts(model::hash_of(note.as<hard_constraints>()));
}

count_list pod_topology_spread::filter_counts(const state& note) const {
  count_list all;
  for (const auto& each : note.as<hard_constraints>())
    all.push_back(&each.counts);
  return all;
}

void pod_topology_spread::list_interests(const rejection& earlier, interest_list& into) const {
  into.push_back({event::any_node});
  if (const auto& spec = earlier.pod.spec; spec.spread.empty()) {
    into.push_back({event::object_changed, keys::of_kind(model::resource::services)});
    if (spec.controller)
      into.push_back({event::object_changed, keys::of_object(*spec.controller)});
  }
  if (!earlier.note.empty())
    for (const auto* each : filter_counts(earlier.note))
      add_interest(event::any_placed_pod, *each->group, into);
}

bool pod_topology_spread::may_help(const rejection& earlier, const change& what) const {
  if (const auto* object = std::get_if<object_change>(&what))
    return spread_constraints::depends_on(earlier.pod, *object);
  const auto* node = std::get_if<node_change>(&what);
  return std::ranges::any_of(earlier.note.as<hard_constraints>(), [&](const hard_constraint& each) {
    return node != nullptr ? each.counts.is_redrawn_by(*node)
                           : each.counts.shift(std::get<placement_change>(what)) != 0;
  });
}

} // namespace usher::plugins
