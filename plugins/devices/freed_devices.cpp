#include "usher/plugins/devices/freed_devices.hpp"

#include "usher/plugins/devices/dynamic_resources.hpp"

namespace usher::plugins {
namespace {

bool has_device_of(const node_info& node, const model::resource_claim& claim) {
  return std::ranges::any_of(node.local_objects->pools, [&](const pool_ptr& pool) {
    const auto& reach = pool->slices.front()->as<model::resource_slice>().reach;
    return reach && reach->node == node.node->name &&
           std::ranges::find_first_of(claim.allocation->devices, pool->in_use) !=
             claim.allocation->devices.end();
  });
}

} // namespace

bool preempts_for_devices(const profile& profile, const attempt& attempt) {
  return std::ranges::any_of(attempt.filters, [&](const active_plugin& each) {
    const auto id = profile.filter[each.position].id;
    return profile.name_of(id) == dynamic_resources::name &&
           attempt.filter_notes[id].as<claim_plan>().preempts;
  });
}

std::vector<model::object_ptr> claims_held_by(const model::pod& pod, const node_table& cluster) {
  auto held =
    pod.spec.rare->extended_requests.empty() || cluster.objects_of(model::resource::resource_claims).empty()
      ? std::vector<model::object_ptr>{}
      : extended_claims_of(pod, cluster);
  for (const auto& each : pod.spec.resource_claims)
    held.push_back(cluster.objects()[{model::resource::resource_claims, pod.namespace_name, each.name}]);
  std::erase_if(held, [&](const model::object_ptr& each) {
    const auto* claim = content_of<model::resource_claim>(each);
    return claim == nullptr || !claim->allocation || !claim->is_reserved_for(pod.uid);
  });
  return held;
}

local_objects_ptr with_devices_freed(const node_info& node, std::span<const model::pod* const> leaving,
                                     const node_table& cluster) {
  const auto leaves = [&](const model::claim_consumer& each) {
    return std::ranges::count(leaving, each.uid, &model::pod::uid) > 0;
  };
  std::vector<model::allocated_device> freed;
  for (const auto* pod : leaving)
    for (const auto& each : claims_held_by(*pod, cluster))
      if (const auto& claim = each->as<model::resource_claim>(); std::ranges::all_of(claim.consumers, leaves))
        std::ranges::copy(claim.allocation->devices, std::back_inserter(freed));
  if (freed.empty() || !node.local_objects)
    return nullptr;
  auto result = std::make_shared<node_local_objects>(*node.local_objects);
  for (auto& pool : result->pools) {
    auto rest = std::make_shared<device_pool>(*pool);
    std::erase_if(rest->in_use, [&](const auto& each) { return std::ranges::count(freed, each) > 0; });
    pool = std::move(rest);
  }
  return result;
}

std::vector<model::object_ptr> abandoned_claims(const node_info& node, const node_table& cluster) {
  const auto is_here = [&](const model::claim_consumer& consumer) {
    return std::ranges::any_of(node.pods,
                               [&](const placed_pod& each) { return each.pod->uid == consumer.uid; });
  };
  std::vector<model::object_ptr> found;
  if (node.local_objects)
    for (const auto& [key, each] : cluster.objects_of(model::resource::resource_claims))
      if (const auto& claim = each->as<model::resource_claim>();
          claim.allocation && !claim.consumers.empty() && claim.allocation->nodes.matches(*node.node) &&
          std::ranges::none_of(claim.consumers, is_here) && has_device_of(node, claim))
        found.push_back(each);
  return found;
}

} // namespace usher::plugins
