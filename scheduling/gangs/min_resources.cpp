#include "usher/scheduling/gangs/min_resources.hpp"

#include <fmt/format.h>

namespace usher::scheduling {

load unused_min_resources(const plugins::gang& who, const gang_room& room) {
  auto unused = room.load_of(who.succeeded > 0 ? model::resource_list{} : who.terms().least_resources);
  for (const auto& each : who.placed)
    take(unused, room.load_of(*each.pod));
  return unused;
}

load room_for_min_resources(const plugins::node_info& node, const gang_room& room,
                            const plugins::eviction_rules* rules) {
  if (node.node->unschedulable)
    return room.load_of(model::resource_list{});
  model::resource_list leaving;
  if (rules != nullptr)
    for (const auto& each : node.pods)
      if (rules->standing_of(*each.pod))
        leaving += each.pod->spec.uses.request;
  return room.free_on(node, leaving);
}

std::string resource_gap(const plugins::gang& who, const gang_room& room, const plugins::domain& where,
                         const plugins::eviction_rules* rules) {
  auto missing = unused_min_resources(who, room);
  if (is_zero(missing))
    return {};
  for (const auto* row : room.nodes_of(where))
    if (take(missing, room_for_min_resources(*row, room, rules)); is_zero(missing))
      return {};
  std::vector<std::string> gaps;
  room.as_request(missing).for_each([&](std::string_view resource, std::int64_t amount) {
    gaps.push_back(fmt::format("{}{} {}", amount, resource == "cpu" ? "m" : "", resource));
  });
  return fmt::to_string(fmt::join(gaps, ", "));
}

} // namespace usher::scheduling
