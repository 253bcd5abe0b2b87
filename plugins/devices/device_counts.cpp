#include "usher/plugins/devices/device_counts.hpp"

#include "usher/plugins/indexes/node_local/device_index.hpp"

namespace usher::plugins {
namespace {

/// Calls `visit(pool, slice, device)`.
template <class Visitor>
void for_each_own_device(const node_info& node, Visitor visit) {
  if (!node.local_objects)
    return;
  for (const auto& pool : node.local_objects->pools)
    for (const auto& each : pool->slices)
      if (const auto& slice = each->as<model::resource_slice>();
          slice.reach && slice.reach->node == node.node->name)
        for (const auto& device : slice.devices)
          visit(*pool, slice, device);
}

/// A request for all devices counts as one until it is allocated.
std::int64_t count_of(const model::device_demand& demand, const model::resource_claim& claim) {
  return demand.count.value_or(claim.allocation ? std::ranges::count(claim.allocation->devices, demand.name,
                                                                     &model::allocated_device::request)
                                                : 1);
}

} // namespace

std::int64_t requested_devices::total() const {
  std::int64_t sum = 0;
  for (const auto& each : by_class)
    sum = model::saturating_add(sum, each.amount);
  return sum;
}

requested_devices devices_requested_by(const model::pod& pod, const node_table& cluster) {
  requested_devices found;
  for (const auto& use : pod.spec.resource_claims) {
    const auto* claim = content_of<model::resource_claim>(
      cluster.objects()[{model::resource::resource_claims, pod.namespace_name, use.name}]);
    found.lacks_a_claim |= claim == nullptr;
    if (claim == nullptr)
      continue;
    for (const auto& request : claim->requests) {
      const auto& first = request.choices.front();
      if (!first.is_admin)
        found.by_class.push_back({first.class_name, count_of(first, *claim)});
      if (!first.is_admin && !first.count && !claim->allocation)
        found.all_of.push_back(first.class_name);
    }
  }
  return found;
}

device_count count_devices_on(const node_info& node) {
  device_count count;
  for_each_own_device(node, [&](const device_pool& pool, const auto& /*slice*/, const model::device& device) {
    ++count.all;
    count.in_use +=
      std::ranges::binary_search(pool.in_use, device.name, {}, &model::allocated_device::device) ? 1 : 0;
  });
  return count;
}

bool has_countable_devices(const node_info& node, const node_table& cluster) {
  std::size_t own = 0;
  bool is_shareable = false;
  for_each_own_device(node, [&](const auto& /*pool*/, const auto& /*slice*/, const model::device& device) {
    ++own;
    is_shareable |= device.is_shareable;
  });
  std::size_t within_reach = 0;
  if (node.local_objects)
    for (const auto& pool : node.local_objects->pools)
      for (const auto& each : pool->slices)
        within_reach += each->as<model::resource_slice>().devices.size();
  const auto* index = cluster.index_if_built<device_index>();
  return !is_shareable && own == within_reach && (index == nullptr || index->shared()->pools.empty());
}

bool may_need_devices(const model::pod& pod, const model::node& node) {
  return !pod.spec.resource_claims.empty() ||
         std::ranges::any_of(pod.spec.rare->extended_requests,
                             [&](const auto& each) { return node.allocatable[each.resource] == 0; });
}

std::vector<std::pair<const model::object*, std::int64_t>> count_devices_by_class(const node_info& node,
                                                                                  const node_table& cluster,
                                                                                  cel::dialect spoken,
                                                                                  selector_cache& selectors) {
  std::vector<std::pair<const model::object*, std::int64_t>> counts;
  selectors.trim();
  search_clock unlimited{model::duration::max()}; // Each evaluation has a limit of its own.
  for (const auto& each : cluster.objects_of(model::resource::device_classes)) {
    std::int64_t count = 0;
    for_each_own_device(
      node, [&](const auto& /*pool*/, const model::resource_slice& slice, const model::device& device) {
        const auto selects = [&](const std::string& text) {
          return selectors
            .evaluate(selectors.compiled(text, spoken, unlimited), slice.driver, device, unlimited)
            .matches;
        };
        count += std::ranges::all_of(each.second->as<model::device_class>().selectors, selects) ? 1 : 0;
      });
    if (count > 0)
      counts.emplace_back(each.second.get(), count);
  }
  return counts;
}

} // namespace usher::plugins
