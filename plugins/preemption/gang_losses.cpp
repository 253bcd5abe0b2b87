#include "usher/plugins/preemption/gang_losses.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"

namespace usher::plugins {

gang_losses::harm gang_losses::add(const model::pod& victim) {
  const auto key = group_of(victim);
  const auto* group = key ? cluster_.find(*key) : nullptr;
  if (group == nullptr || group->as<model::pod_group>().terms.minimum == 1)
    return harm::itself;
  const auto& members = cluster_.index<group_members>();
  if (victim.terminating || !members.is_whole(*group))
    return harm::none;
  if (std::ranges::count(broken_, *key) > 0)
    return harm::gang;

  const auto& terms = group->as<model::pod_group>().terms;
  auto& lost = losses_[*key];
  bool breaks = std::cmp_less(members.count(*key) - ++lost.members, terms.minimum);
  for (const auto& [role, minimum] : terms.role_minimums)
    breaks |=
      role == role_of(victim) && std::cmp_less(members.count(*key, role) - ++lost.by_role[role], minimum);
  if (breaks)
    broken_.push_back(*key);
  return breaks ? harm::gang : harm::itself;
}

preemption_cost weigh_with_gangs(std::vector<model::pod_ptr>& victims, std::int32_t budget_violations,
                                 const node_table& cluster, model::resource_list* broken_room) {
  auto cost = weigh(victims, budget_violations);
  gang_losses losses{cluster};
  auto worst = gang_losses::harm::none;
  for (const auto& each : victims)
    worst = std::max(worst, losses.add(*each));
  cost.broken_gangs =
    worst == gang_losses::harm::none ? -1 : static_cast<std::int32_t>(losses.broken().size());
  if (broken_room != nullptr)
    for (const auto& group : losses.broken())
      *broken_room += cluster.index<group_members>().request_of(group);
  return cost;
}

std::int64_t misfit_of(const model::resource_list& broken_room, const attempt& preemptor) {
  constexpr std::int64_t most_members = INT32_MAX;
  if (broken_room.pods == 0)
    return 0;
  auto holds = most_members;
  preemptor.pod->spec.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
    if (resource != "pods" && broken_room[resource] > 0)
      holds = std::min(holds, broken_room[resource] / amount);
  });
  const auto spare = (holds == most_members ? broken_room.pods : holds) - preemptor.query.members_to_place;
  return spare >= 0 ? spare : most_members - spare;
}

} // namespace usher::plugins
