#include "usher/plugins/gangs/gang_plugin.hpp"

#include "usher/model/objects/group_membership.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::plugins {
namespace {

bool changes_terms(const object_change& what) {
  return !what.before || !what.after ||
         what.before->as<model::pod_group>().terms != what.after->as<model::pod_group>().terms;
}

} // namespace

std::optional<enabled<gang_plugin>> gang_plugin::of(const profile& profile, model::resource kind) {
  for (std::size_t id = 0; id < profile.instances.size(); ++id)
    if (const auto& each = profile.instances[id];
        each.is_enabled_at(extension_point::permit) &&
        std::ranges::count(each.kinds, kind, &model::declared_kind::id) > 0)
      if (const auto* found = each.as<gang_plugin>(); found != nullptr && found->kind() == kind)
        return enabled<gang_plugin>{found, static_cast<plugin_id>(id)};
  return std::nullopt;
}

pre_filter_result gang_plugin::pre_filter(const model::pod& pod, const node_table& /*cluster*/) const {
  if (!uses_workload_api(pod))
    return {verdict::skip()};
  return {verdict::unresolvable("the pod has a workloadRef, but the Workload API of Kubernetes 1.35 is gone; "
                                "name a PodGroup in its place")};
}

verdict gang_plugin::filter(const subject& who, const node_info& node) const {
  const auto has = [&](const model::label& wanted) {
    const auto* value = find_label(node.node->labels, wanted.key);
    return value != nullptr && *value == wanted.value;
  };
  const auto is_on = [&](const label_path& path) { return std::ranges::all_of(path, has); };
  const auto& [domain, lacks_room, has_resources, paths] = who.note.as<note>();
  if ((domain.key.empty() || has(domain)) && (paths.empty() || std::ranges::any_of(paths, is_on)))
    return {};
  return verdict::unresolvable("node(s) were outside the pod group's domain " + domain_text(domain, paths));
}

void gang_plugin::list_interests(const rejection& earlier, interest_list& into) const {
  const auto& pod = earlier.pod;
  const auto group = group_of(pod);
  if (earlier.note.empty() || !group)
    return;
  for (const auto key : {keys::of_object(*group), keys::of_object(kind(), "", "")})
    into.push_back({event::object_changed, key});
  for (const auto& each : pod.spec.resource_claims)
    into.push_back({event::object_changed,
                    keys::of_object(model::resource::resource_claims, pod.namespace_name, each.name)});
  const auto& [domain, lacks_room, has_resources, paths] = earlier.note.as<note>();
  if (!lacks_room && domain.key.empty())
    return;
  into.push_back({event::any_node});
  const auto members = group->kind == model::resource::coscheduling_groups
                         ? keys::of_label(model::pod_group_label, group->name)
                         : keys::of_namespace(pod.namespace_name);
  into.push_back({event::placed_pod_updated | event::placed_pod_removed,
                  lacks_room && !has_resources ? keys::any : members});
}

bool gang_plugin::may_help(const rejection& earlier, const change& what) const {
  if (earlier.note.empty())
    return false;
  const auto& [domain, lacks_room, has_resources, paths] = earlier.note.as<note>();
  const auto* object = std::get_if<object_change>(&what);
  // The other members may be waiting for this one's claim.
  if (object != nullptr && object->key().kind == model::resource::resource_claims)
    return object->key().namespace_name == earlier.pod.namespace_name &&
           std::ranges::count(earlier.pod.spec.resource_claims, object->key().name, &model::claim_use::name) >
             0;
  if (object != nullptr)
    return object->key().kind == kind() &&
           (object->key().name.empty() || object->key() == group_of(earlier.pod)) && changes_terms(*object);
  // Whatever frees room for one member may leave more for the one that did not fit.
  if (const auto* placed = std::get_if<placement_change>(&what))
    return (lacks_room && !has_resources) ||
           ((lacks_room || !domain.key.empty()) && group_of(*placed->before) == group_of(earlier.pod));
  return lacks_room || !domain.key.empty();
}

void confine(attempt& attempt, const profile& profile, const confinement& within) {
  const auto& [by, domain, paths] = within;
  if ((domain.key.empty() && paths.empty()) || attempt.refusal.code > code::unschedulable)
    return;
  const auto position =
    std::ranges::find(profile.filter, by, &enabled<filter_plugin>::id) - profile.filter.begin();
  attempt.filters.insert(attempt.filters.begin(),
                         {static_cast<std::uint8_t>(position), signature::of(domain, paths)});
  attempt.filter_notes.set(by, state::of(gang_plugin::note{.domain = domain, .paths = paths}));
}

std::string domain_text(const model::label& domain, std::span<const label_path> paths) {
  std::string text;
  if (paths.size() == 1)
    for (const auto& [key, value] : paths.front())
      text += fmt::format("{}={},", key, value);
  return domain.key.empty() ? text.substr(0, text.size() - 1) : text + domain.key + '=' + domain.value;
}

} // namespace usher::plugins
