// From the devices that a search has found to the status of each claim.

#include "usher/model/base/wire.hpp"
#include "usher/plugins/devices/allocator.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

/// It has the form of a random UUID, and is the same whenever this share is worked out.
std::string share_id(const model::object& claim, std::size_t position, const model::allocated_device& share) {
  const auto half = [&](char which) {
    return std::hash<std::string>{}(model::wire::encode(which, claim.key, claim.uid, position, share));
  };
  const auto high = half('h');
  const auto low = half('l');
  return fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:012x}", high >> 32, (high >> 16) & 0xffff, high & 0xfff,
                     low >> 52, low & 0xffff'ffff'ffff);
}

model::allocated_device result_for(const model::object& claim, std::size_t position,
                                   const model::device_demand& demand, const inventory::offer& item,
                                   const device_features& enabled) {
  model::allocated_device result{demand.name, item.slice->driver, item.slice->pool, item.device->name,
                                 demand.is_admin};
  if (enabled.taints)
    result.tolerations_json = demand.tolerations_json;
  if (enabled.binding_conditions)
    result.conditions = item.device->conditions;
  if (item.is_shareable) {
    for (const auto& capacity : item.device->capacity)
      result.consumed.push_back({capacity.name, share_of(capacity, demand.capacity).value_or(0)});
    result.share_id = share_id(claim, position, result);
  }
  return result;
}

void add_new(const std::vector<model::requirement>& more, std::vector<model::requirement>& into) {
  for (const auto& each : more)
    if (std::ranges::find(into, each) == into.end())
      into.push_back(each);
}

/// The nodes that can reach all of the devices. The selector of a slice has one term.
model::node_selector common_reach(std::span<const met_request> requests, const std::string& chosen,
                                  const device_features& enabled) {
  model::node_selector_term common;
  for (const auto& request : requests) {
    for (const auto& [demand, item] : request.devices) {
      const auto& [node, nodes] = item->reach();
      if (!node.empty() || (enabled.binding_conditions && item->device->binds_to_node))
        return {{{{.names = {{"metadata.name", model::selector_operator::in, {chosen}}}}}}};
      if (nodes.terms) {
        add_new(nodes.terms->front().labels.requirements, common.labels.requirements);
        add_new(nodes.terms->front().names, common.names);
      }
    }
  }
  if (common == model::node_selector_term{})
    return {};
  return {std::vector{std::move(common)}};
}

/// Those of each class once, with the requests that use it, and then those of the claim that apply.
std::vector<model::device_config> configs_for(const device_order& order, const model::resource_claim& claim,
                                              std::span<const met_request> requests,
                                              const device_features& enabled) {
  std::vector<model::device_config> configs;
  for (const auto& first : requests) {
    std::vector<std::string> users;
    for (const auto& each : requests)
      if (each.demand().class_name == first.demand().class_name)
        users.push_back(each.demand().name);
    if (users.front() == first.demand().name)
      for (const auto& each : order.class_of(first.demand()).configs)
        configs.push_back({users, each.opaque, true});
  }
  for (const auto& config : claim.configs)
    if (config.requests.empty() || std::ranges::any_of(requests, [&](const auto& each) {
          return each.demand().is_among(config.requests);
        }))
      configs.push_back(config);
  for (auto& config : configs)
    if (enabled.clears_config_requests && std::ranges::all_of(requests, [&](const auto& each) {
          return each.demand().is_among(config.requests);
        }))
      config.requests.clear();
  return configs;
}

} // namespace

std::vector<model::allocation> allocations_of(const device_order& order, const device_solution& solution,
                                              const std::string& node, const device_features& enabled) {
  std::vector<model::allocation> allocations;
  for (const auto& claim : order.claims) {
    const std::span<const met_request> requests =
      std::ranges::equal_range(solution.requests, allocations.size(), {}, &met_request::claim);
    model::allocation given{.nodes = common_reach(requests, node, enabled),
                            .configs =
                              configs_for(order, claim->as<model::resource_claim>(), requests, enabled)};
    for (const auto& request : requests)
      for (const auto& [demand, item] : request.devices)
        given.devices.push_back(result_for(*claim, given.devices.size(), *demand, *item, enabled));
    allocations.push_back(std::move(given));
  }
  return allocations;
}

} // namespace usher::plugins
