#include "usher/model/devices/devices.hpp"

#include "usher/model/node.hpp"

#include <algorithm>
#include <tuple>

namespace usher::model {

bool device_reach::includes(const model::node& candidate) const {
  return node.empty() ? nodes.matches(candidate) : node == candidate.name;
}

std::string_view repeated_name(std::span<const resource_slice* const> slices) {
  std::vector<std::string_view> names;
  for (const auto* slice : slices)
    for (const auto& device : slice->devices)
      names.emplace_back(device.name);
  std::ranges::sort(names);
  const auto repeat = std::ranges::adjacent_find(names);
  return repeat == names.end() ? "" : *repeat;
}

bool device_demand::is_among(std::span<const std::string> requests) const {
  const auto request = std::string_view{name}.substr(0, name.find('/'));
  return requests.empty() ||
         std::ranges::any_of(requests, [&](const auto& each) { return each == name || each == request; });
}

bool allocation::is_like(const allocation& other) const {
  const auto identity = [](const allocated_device& of) {
    return std::tie(of.request, of.driver, of.pool, of.device);
  };
  return nodes == other.nodes && std::ranges::equal(devices, other.devices, {}, identity, identity);
}

bool resource_claim::is_reserved_for(std::string_view uid) const {
  return std::ranges::find(consumers, uid, &claim_consumer::uid) != consumers.end();
}

const device_condition* resource_claim::find_condition(const allocated_device& of,
                                                       std::string_view type) const {
  const auto found = std::ranges::find_if(conditions, [&](const device_condition& each) {
    return each.type == type && each.device == of.device && each.pool == of.pool &&
           each.driver == of.driver && (each.share_id.empty() || each.share_id == of.share_id);
  });
  return found == conditions.end() ? nullptr : &*found;
}

} // namespace usher::model
