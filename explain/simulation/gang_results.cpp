#include "usher/explain/simulation/gang_results.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"

#include <algorithm>

namespace usher::explain {

std::size_t gang_minimum(const model::pod& member, const model::cluster_state& cluster) {
  const auto key = group_of(member);
  const auto group = key ? cluster.objects().find(*key) : nullptr;
  return group ? group->as<model::pod_group>().terms.minimum : 0;
}

std::vector<gang_result> gang_results(const plugins::profile_set& profiles,
                                      const model::cluster_state& cluster) {
  const auto objects = cluster.objects().all();
  if (std::ranges::none_of(objects, model::content_of<model::pod_group>))
    return {};
  std::unordered_map<std::string_view, const model::node*> nodes;
  for (const auto& each : cluster.nodes())
    nodes[each->name] = each.get();
  std::map<std::pair<std::string, model::resource>, std::pair<gang_result, bool>>
    by_name; // With whether it is told.
  for (const auto& each : cluster.pods()) {
    const auto& member = *each.pod;
    const auto key = group_of(member);
    const auto group = key ? cluster.objects().find(*key) : nullptr;
    if (!key || !group || member.finished || member.terminating)
      continue;
    const auto& terms = group->as<model::pod_group>().terms;
    auto& [fate, is_told] = by_name[{key->full_name(), key->kind}];
    fate.name = key->full_name();
    fate.minimum = terms.minimum;
    const auto* profile = profiles.of(member);
    is_told |= (each.is_gone || each.is_pending() || each.decision > 0) && profile != nullptr &&
               plugins::gang_plugin::of(*profile, key->kind).has_value();
    if (!each.is_gone)
      ++(each.is_pending() ? fate.pending : fate.placed);
    if (const auto node = nodes.find(member.node_name); node != nodes.end() && !each.is_gone)
      if (const auto* value = find_label(node->second->labels, terms.topology_key))
        fate.domain = {terms.topology_key, *value};
  }
  for (const auto& each : objects)
    if (const auto key = has_succeeded(*each) ? group_of(*each) : std::nullopt)
      ++by_name[{key->full_name(), key->kind}].first.placed;
  std::vector<gang_result> all;
  for (auto& [name, each] : by_name)
    if (each.second)
      all.push_back(std::move(each.first));
  return all;
}

} // namespace usher::explain
