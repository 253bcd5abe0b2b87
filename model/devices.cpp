#include "usher/model/devices.hpp"

#include "usher/model/node.hpp"

#include <algorithm>
#include <tuple>

namespace usher::model {

bool device_reach::includes(const model::node& candidate) const {
  return node.empty() ? nodes.matches(candidate) : node == candidate.name;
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

} // namespace usher::model
