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

/// Calls `visit(request, claim)`.
template <class Visitor>
void for_each_request(const model::pod& pod, const node_table& cluster, Visitor visit) {
  for (const auto& use : pod.spec.resource_claims)
    if (const auto* claim = content_of<model::resource_claim>(
          cluster.objects()[{model::resource::resource_claims, pod.namespace_name, use.name}]))
      for (const auto& request : claim->requests)
        visit(request, *claim);
}

std::int64_t devices_given_for(const model::device_demand& demand, const model::allocation& given) {
  return std::ranges::count(given.devices, demand.name, &model::allocated_device::request);
}

} // namespace

const model::device_demand& chosen_demand(const model::device_request& request,
                                          const model::resource_claim& claim) {
  for (const auto& each : request.choices)
    if (request.choices.size() > 1 && claim.allocation && devices_given_for(each, *claim.allocation) > 0)
      return each;
  return request.choices.front();
}

std::optional<std::int64_t> device_count_of(const model::device_demand& demand,
                                            const model::resource_claim& claim) {
  if (demand.is_admin)
    return 0;
  return demand.count || !claim.allocation ? demand.count : devices_given_for(demand, *claim.allocation);
}

std::size_t most_choices_of(const model::pod& pod, const node_table& cluster) {
  std::size_t most = 1;
  for_each_request(pod, cluster,
                   [&](const model::device_request& request, const model::resource_claim& claim) {
                     most = std::max(most, claim.allocation ? 1 : request.choices.size());
                   });
  return most;
}

std::int64_t devices_requested_by(const model::pod& pod, const node_table& cluster) {
  std::int64_t sum = 0;
  for_each_request(pod, cluster,
                   [&](const model::device_request& request, const model::resource_claim& claim) {
                     auto fewest = device_count_of(chosen_demand(request, claim), claim).value_or(1);
                     if (!claim.allocation)
                       for (const auto& each : request.choices)
                         fewest = std::min(fewest, device_count_of(each, claim).value_or(1));
                     sum = model::saturating_add(sum, fewest);
                   });
  return sum;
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
