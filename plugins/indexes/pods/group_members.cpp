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

void group_members::entry::count(const model::pod_uid& member, std::string_view role) {
  if (const auto [own, is_new] = counted.try_emplace(member, role); is_new)
    ++by_role[own->second];
}

void group_members::discount(entries::iterator group, const model::pod_uid& member) {
  auto& own = group->second;
  if (own.pods.contains(member) || own.succeeded.contains(member))
    return;
  if (const auto gone = own.counted.extract(member); gone && --own.by_role[gone.mapped()] == 0)
    own.by_role.erase(gone.mapped());
  if (own.counted.empty())
    groups_.erase(group);
}

void group_members::pod_added(const node_info& row, const placed_pod& placed) {
  const auto group = group_of(*placed.pod);
  if (!group || placed.pod->terminating)
    return;
  auto& own = groups_[*group];
  if (own.pods.insert_or_assign(placed.pod->uid, std::pair{placed.pod, row.row}).second)
    ++own.counts[traits::of(*placed.pod)];
  own.request.reset();
  own.count(placed.pod->uid, role_of(*placed.pod));
}

void group_members::pod_removed(const node_info& /*row*/, const placed_pod& placed) {
  const auto group = group_of(*placed.pod);
  const auto found = group ? groups_.find(*group) : groups_.end();
  if (found == groups_.end())
    return;
  auto& counts = found->second.counts;
  if (const auto gone = found->second.pods.extract(placed.pod->uid))
    if (const auto own = traits::of(*gone.mapped().first); --counts[own] == 0)
      counts.erase(own);
  found->second.request.reset();
  discount(found, placed.pod->uid);
}

void group_members::object_changed(const object_change& what) {
  if (what.before && model::has_succeeded(*what.before)) {
    if (const auto found = groups_.find(*group_of(*what.before)); found != groups_.end()) {
      found->second.succeeded.erase(what.before->uid);
      discount(found, what.before->uid);
    }
  }
  if (what.after && model::has_succeeded(*what.after)) {
    auto& own = groups_[*group_of(*what.after)];
    own.succeeded.insert(what.after->uid);
    own.count(what.after->uid, what.after->as<model::finished_member>().role);
  }
}

} // namespace usher::plugins
