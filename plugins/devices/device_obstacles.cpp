#include "usher/plugins/devices/device_obstacles.hpp"

#include "usher/model/words.hpp"
#include "usher/plugins/devices/claim_plan.hpp"
#include "usher/plugins/devices/readiness.hpp"
#include "usher/plugins/devices/taint_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

edit tolerating(const model::taint& mark, const model::object& claim) {
  const auto change = [mark, key = claim.key](model::pod& /*pod*/, editable_cluster& cluster) {
    const auto* found = cluster.nodes().find(key);
    if (found == nullptr) // It is for extended resources, which cannot tolerate anything.
      return;
    auto changed = std::make_shared<model::object>(*found);
    for (auto& request : std::get<model::resource_claim>(changed->content).requests)
      for (auto& demand : request.choices)
        demand.tolerations.push_back({mark.key, model::toleration_operator::equal, mark.value, mark.effect});
    cluster.put(std::move(changed));
  };
  return {fmt::format("tolerate the device taint {} in the claim {}", to_text(mark), claim.key.name), 1.5,
          change};
}

/// Nothing unless no device matches the demand's selectors, or some that do have a taint.
std::optional<obstacle> describe_unsuited(const device_order& order, const model::object& claim,
                                          const model::device_demand& demand, const search_tools& tools) {
  const auto offers = tools.amounts.offers();
  selection suited{tools, claim, order.class_of(demand), demand};
  std::size_t matching = 0, tainted = 0;
  const model::taint* mark = nullptr;
  for (std::size_t position = 0; position < offers.size(); ++position) {
    if (!suited.contains(position))
      continue;
    ++matching;
    if (const auto* own = untolerated_taint(order.taint_rules, offers[position], demand, tools)) {
      ++tainted;
      mark = own;
    }
  }
  if (matching == 0 && !offers.empty())
    return obstacle{"unmatched devices",
                    fmt::format("needs a device of {} that matches its selectors, and none of its {} does",
                                demand.class_name, offers.size())};
  if (mark == nullptr)
    return std::nullopt;
  return obstacle{"device taint " + to_text(*mark),
                  fmt::format("{} of its {} of {} {} a taint that the claim does not tolerate: {}", tainted,
                              model::counted(matching, "matching device"), demand.class_name,
                              tainted == 1 ? "has" : "have", to_text(*mark)),
                  {tolerating(*mark, claim)}};
}

std::optional<obstacle> describe_unsuited(const subject& who, const node_info& node,
                                          const device_order& order) {
  struct described_selectors final : table_index {
    selector_cache cache;
  };
  const auto& plan = who.note.as<claim_plan>();
  auto& selectors = who.nodes.index<described_selectors>().cache;
  selectors.trim();
  inventory amounts{*node.node, node.local_objects ? node.local_objects->pools : std::span<const pool_ptr>{},
                    plan.shared->near(*node.node), plan.enabled};
  search_clock clock{std::chrono::milliseconds{100}};
  try {
    for (const auto& claim : order.claims)
      for (const auto& request : claim->as<model::resource_claim>().requests)
        if (auto found = describe_unsuited(order, *claim, request.choices.back(),
                                           {amounts, plan.enabled, selectors, clock}))
          return found;
  } catch (const claim_error&) { // The search has not got as far as that device.
    return std::nullopt;
  } catch (out_of_time) {
    return std::nullopt;
  }
  return std::nullopt;
}

} // namespace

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
  if (auto unsuited = describe_unsuited(who, node, order)) {
    found.push_back(std::move(*unsuited));
    return found;
  }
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
