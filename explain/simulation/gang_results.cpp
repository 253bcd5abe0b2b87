#include "usher/explain/simulation/gang_results.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/gangs/gang_plugin.hpp"

#include <algorithm>

namespace usher::explain {

gang_results::gang_results(const model::manifests& cluster) {
  bool has_topology = false;
  for (const auto& each : cluster.objects)
    if (const auto* content = content_of<model::pod_group>(each))
      has_topology |= !(groups_[each->key] = {content->terms}).terms.topology_key.empty();
  if (groups_.empty())
    return;
  for (const auto& pod : cluster.pods) {
    const auto key =
      pod->node_name.empty() || pod->terminating || pod->finished ? std::nullopt : group_of(*pod);
    if (const auto found = key ? groups_.find(*key) : groups_.end(); found != groups_.end()) {
      ++found->second.bound;
      found->second.node = pod->node_name;
    }
  }
  for (const auto& each : cluster.objects)
    if (const auto key = has_succeeded(*each) ? group_of(*each) : std::nullopt; key && groups_.contains(*key))
      ++groups_.at(*key).bound;
  if (has_topology)
    for (const auto& each : cluster.nodes)
      nodes_[each->name] = each;
}

std::size_t gang_results::minimum_for(const model::pod& member) const {
  const auto key = group_of(member);
  const auto found = key ? groups_.find(*key) : groups_.end();
  return found == groups_.end() ? 0 : found->second.terms.minimum;
}

std::vector<gang_result> gang_results::fates(const plugins::profile_set& profiles,
                                             std::span<const model::pod_ptr> placed,
                                             std::span<const waiting_pod> pending,
                                             std::span<const model::delete_preempted> preempted) const {
  std::map<std::pair<std::string, model::resource>, gang_result> by_name;
  const auto fate_of = [&](const model::pod& member) -> gang_result* {
    const auto key = groups_.empty() ? std::nullopt : group_of(member);
    const auto found = key ? groups_.find(*key) : groups_.end();
    const auto* profile = profiles.of(member);
    if (found == groups_.end() || profile == nullptr || !plugins::gang_plugin::of(*profile, key->kind))
      return nullptr;
    const auto& [terms, bound, earlier_node] = found->second;
    auto& fate = by_name
                   .try_emplace({key->full_name(), key->kind},
                                gang_result{key->full_name(), std::size_t(terms.minimum), bound})
                   .first->second;
    if (const auto node = nodes_.find(member.node_name.empty() ? earlier_node : member.node_name);
        node != nodes_.end())
      if (const auto* value = find_label(node->second->labels, terms.topology_key))
        fate.domain = {terms.topology_key, *value};
    return &fate;
  };
  for (const auto& pod : placed)
    if (auto* fate = fate_of(*pod))
      ++fate->placed;
  for (const auto& each : pending)
    if (auto* fate = fate_of(*each.pod))
      ++fate->pending;
  for (const auto& each : preempted)
    if (auto* fate = each.pod->terminating ? nullptr : fate_of(*each.pod))
      --fate->placed;

  std::vector<gang_result> all;
  all.reserve(by_name.size());
  for (auto& [name, fate] : by_name)
    all.push_back(std::move(fate));
  return all;
}

} // namespace usher::explain
