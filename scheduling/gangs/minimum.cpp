#include "usher/scheduling/gangs/minimum.hpp"

#include "usher/model/objects/group_membership.hpp"

namespace usher::scheduling {

minimum_count::minimum_count(const plugins::gang& who) : roles_(who.role_needs) {
  for (const auto& each : roles_)
    for_roles_ += each.count;
  for_any_ = who.needed() - for_roles_;
}

bool minimum_count::needs(const model::pod& member) const {
  return for_any_ > 0 || std::ranges::any_of(roles_, [&](const auto& each) {
           return each.count > 0 && each.role == role_of(member);
         });
}

bool minimum_count::add(const model::pod& member) {
  if (!needs(member))
    return false;
  const auto own = std::ranges::find(roles_, role_of(member), &model::role_count::role);
  if (own != roles_.end() && own->count > 0) {
    --own->count;
    --for_roles_;
  } else {
    --for_any_;
  }
  return true;
}

std::string put_needed_roles_first(std::vector<model::pod_ptr>& members, const plugins::gang& who) {
  if (who.role_needs.empty())
    return {};
  auto needs = who.role_needs;
  std::vector<model::pod_ptr> others;
  for (auto& each : std::exchange(members, {})) {
    const auto own = std::ranges::find(needs, role_of(*each), &model::role_count::role);
    (own != needs.end() && own->count-- > 0 ? members : others).push_back(std::move(each));
  }
  members.insert(members.end(), others.begin(), others.end());
  const auto lacking = std::ranges::find_if(needs, [](const auto& each) { return each.count > 0; });
  return lacking == needs.end() ? "" : lacking->role;
}

std::tuple<std::size_t, std::int64_t, std::int64_t, std::int64_t> size_of(const model::pod_ptr& member) {
  const auto& request = member->spec.uses.request;
  std::int64_t scalars = 0;
  for (const auto& each : request.scalars)
    scalars = model::saturating_add(scalars, each.amount);
  return {member->spec.resource_claims.size(), scalars, request.cpu, request.memory};
}

std::vector<model::pod_ptr> smallest_minimum_of(const plugins::gang& who) {
  auto members = who.pending;
  if (members.size() > who.needed()) {
    std::ranges::stable_sort(members, {}, size_of);
    put_needed_roles_first(members, who);
    members.resize(who.needed());
  }
  return members;
}

} // namespace usher::scheduling
