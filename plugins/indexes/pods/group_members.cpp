#include "usher/plugins/indexes/pods/group_members.hpp"

#include "usher/model/objects/group_membership.hpp"

namespace usher::plugins {

const group_members::entry& group_members::find(const model::object_key& group) const {
  static const entry none;
  const auto found = groups_.find(group);
  return found == groups_.end() ? none : found->second;
}

const model::resource_list& group_members::request_of(const model::object_key& group) {
  static const model::resource_list none;
  const auto found = groups_.find(group);
  if (found == groups_.end())
    return none;
  auto& sum = found->second.request;
  if (!sum) {
    sum.emplace();
    for (const auto& [uid, member] : found->second.pods)
      *sum += member.first->spec.uses.request;
  }
  return *sum;
}

std::size_t group_members::count(const model::object_key& group, const std::string& role) const {
  const auto& by_role = find(group).by_role;
  const auto found = by_role.find(role);
  return found == by_role.end() ? 0 : found->second;
}

std::vector<model::role_count> group_members::role_needs(const model::object& group) const {
  std::vector<model::role_count> needs;
  for (const auto& [role, minimum] : group.as<model::pod_group>().terms.role_minimums)
    if (const auto own = count(group.key, role); std::cmp_less(own, minimum))
      needs.push_back({role, minimum - static_cast<std::int32_t>(own)});
  return needs;
}

bool group_members::is_whole(const model::object& group) const {
  return std::cmp_greater_equal(count(group.key), group.as<model::pod_group>().terms.minimum) &&
         role_needs(group).empty();
}

void group_members::entry::count(std::string_view role, int sign) {
  counted += sign;
  auto own = by_role.find(role);
  if (own == by_role.end())
    own = by_role.emplace(role, 0).first;
  own->second += sign;
  if (own->second == 0)
    by_role.erase(own);
}

void group_members::entry::count(const model::pod& member, int sign) {
  count(role_of(member), sign);
  if (const auto also = succeeded.find(member.uid); also != succeeded.end())
    count(also->second, -sign);
  const auto own = counts.try_emplace(traits::of(member)).first;
  own->second += sign;
  if (own->second == 0)
    counts.erase(own);
  request.reset();
}

void group_members::pod_added(const node_info& row, const placed_pod& placed) {
  const auto group = group_of(*placed.pod);
  if (!group || placed.pod->terminating)
    return;
  auto& own = groups_[*group];
  auto& member = own.pods[placed.pod->uid];
  if (member.first)
    own.count(*member.first, -1);
  member = {placed.pod, row.row};
  own.count(*placed.pod, 1);
}

void group_members::pod_removed(const node_info& /*row*/, const placed_pod& placed) {
  const auto group = group_of(*placed.pod);
  const auto found = group ? groups_.find(*group) : groups_.end();
  if (found == groups_.end())
    return;
  if (const auto gone = found->second.pods.extract(placed.pod->uid))
    found->second.count(*gone.mapped().first, -1);
  if (found->second.counted == 0)
    groups_.erase(found);
}

void group_members::object_changed(const object_change& what) {
  if (what.before && model::has_succeeded(*what.before)) {
    if (const auto found = groups_.find(*group_of(*what.before)); found != groups_.end()) {
      auto& own = found->second;
      if (const auto gone = own.succeeded.extract(what.before->uid); gone && !own.pods.contains(gone.key()))
        own.count(gone.mapped(), -1);
      if (own.counted == 0)
        groups_.erase(found);
    }
  }
  if (what.after && model::has_succeeded(*what.after)) {
    auto& own = groups_[*group_of(*what.after)];
    const auto& role = what.after->as<model::finished_member>().role;
    if (own.succeeded.try_emplace(what.after->uid, role).second && !own.pods.contains(what.after->uid))
      own.count(role, 1);
  }
}

} // namespace usher::plugins
