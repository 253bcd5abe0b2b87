#include "usher/scheduling/reservations/min_resources_plan.hpp"

#include "usher/scheduling/gangs/min_resources.hpp"

namespace usher::scheduling {

std::optional<reservation_plan> plan_min_resources(const gang_setting& setting,
                                                   const plugins::node_table& cluster) {
  const reservation_plan empty{setting.in.key, model::room_reservation::purpose::min_resources};
  const gang_room room{setting, {}, cluster};
  const auto wanted = unused_min_resources(setting.who, room);
  auto plan = empty;
  if (is_zero(wanted))
    return std::nullopt;
  const auto& member = *setting.who.placed.front().pod;
  const auto try_on = [&](std::span<const plugins::node_info* const> rows,
                          const plugins::eviction_rules* rules) {
    std::vector<std::pair<const plugins::node_info*, load>> nodes;
    std::vector<std::tuple<bool, double, std::string_view, const plugins::node_info*>> ranked;
    for (const auto* row : rows) {
      const auto free = room_for_min_resources(*row, room, rules);
      double holds = 1;
      for (std::size_t i = 0; i < wanted.size(); ++i)
        if (wanted[i] > 0)
          holds = std::min(holds, static_cast<double>(free[i]) / static_cast<double>(wanted[i]));
      ranked.emplace_back(!room.admits(member, *row), -holds, row->node->name, row);
    }
    std::ranges::sort(ranked);
    nodes.reserve(ranked.size());
    for (const auto& [is_off_limits, lack, name, row] : ranked)
      nodes.emplace_back(row, room_for_min_resources(*row, room, rules));
    return (plan = empty).add_across(wanted, nodes, room);
  };

  std::vector<const plugins::node_info*> earlier;
  if (const auto own = cluster.reservations().find(empty.terms().id()); own != cluster.reservations().end())
    for (const auto& [row, placeholder] : own->second)
      if (cluster.rows()[row].node)
        earlier.push_back(&cluster.rows()[row]);
  if (try_on(earlier, nullptr))
    return plan;
  const auto offered = domains_for(*setting.profile, setting.who, setting.in, cluster);
  const auto* domains = std::get_if<std::vector<plugins::domain>>(&offered);
  if (domains == nullptr)
    return plan;
  const auto all = room.nodes_of(domain_with_members(*domains, setting.who));
  if (!try_on(all, nullptr))
    if (const auto rules = setting.eviction_rules())
      try_on(all, rules.get());
  return plan;
}

} // namespace usher::scheduling
