#include "usher/plugins/devices/device_obstacles.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/devices/claim_plan.hpp"
#include "usher/plugins/devices/readiness.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {

obstacles describe_devices(const subject& who, const node_info& node, const verdict& answer) {
  const auto& plan = who.note.as<claim_plan>();
  obstacles found;
  for (const auto& claim : plan.allocated) {
    const auto& name = claim->key.name;
    if (const auto& nodes = claim->as<model::resource_claim>().allocation->nodes; !nodes.matches(*node.node))
      found.push_back(
        {"devices " + name, fmt::format("the devices of the claim {} need {}", name, to_text(nodes))});
    else if (std::ranges::count(plan.unprepared, name) > 0)
      found.push_back(
        {"unprepared " + name, fmt::format("the devices of the claim {} {}", name,
                                           readiness_of(*claim).failure.empty() ? "were not prepared in time"
                                                                                : "could not be prepared")});
  }
  for (const auto& name : plan.extended.leftovers)
    found.push_back(
      {"leftover " + name, fmt::format("the claim {} of an earlier attempt has yet to be deleted", name)});
  if (answer.message() != "cannot allocate all claims")
    return found;
  std::vector<std::string> demands;
  const auto order = plan.order_on(*node.node);
  for (const auto& claim : order.claims)
    for (const auto& [choices, is_prioritized] : claim->as<model::resource_claim>().requests)
      demands.push_back(fmt::format("{} of {}",
                                    choices.back().count ? std::to_string(*choices.back().count) : "all",
                                    choices.back().class_name));
  std::size_t devices = 0, in_use = 0;
  for (const auto& pool : node.local_objects ? node.local_objects->pools : std::vector<pool_ptr>{}) {
    in_use += pool->in_use.size();
    for (const auto& slice : pool->slices)
      devices += slice->as<model::resource_slice>().devices.size();
  }
  found.push_back(
    {"devices", fmt::format("needs {}; it has {} of any class, {} in use", model::listed(demands, 3),
                            model::counted(devices, "device"), in_use)});
  return found;
}

} // namespace usher::plugins
