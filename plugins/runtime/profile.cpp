#include "usher/plugins/runtime/profile.hpp"

#include "usher/plugins/runtime/policies.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

/// Calls `visit` with the list of one extension point.
template <class Profile, class Visitor>
void with_list(Profile& profile, extension_point point, Visitor visit) {
  auto position = static_cast<int>(point);
  const auto among = [&](auto&... lists) { ((position-- == 0 ? visit(lists) : void()), ...); };
  among(profile.pre_enqueue, profile.queue_sort, profile.pre_filter, profile.filter, profile.post_filter,
        profile.pre_score, profile.score, profile.reserve, profile.permit, profile.pre_bind, profile.bind,
        profile.post_bind, profile.placement_generate, profile.placement_score);
}

} // namespace

bool profile::extends(plugin_id id, extension_point point) const {
  const auto idle = instances[id].plugin->idle_points();
  bool result = std::ranges::find(idle, point) != idle.end();
  with_list(*this, point, [&]<class Interface>(const std::vector<enabled<Interface>>&) {
    result = result || instances[id].as<Interface>() != nullptr;
  });
  return result;
}

bool profile::instance::is_woken_by(model::resource kind) const {
  const auto declared = std::ranges::find(kinds, kind, &model::declared_kind::id);
  return declared == kinds.end() ? is_built_in(kind) : declared->options.wakes_pods;
}

bool profile::runs(plugin_id id) const {
  for (std::size_t point = 0; point < extension_point_count; ++point)
    if (std::ranges::count(at(static_cast<extension_point>(point)), id, &enabled<plugin>::id) > 0)
      return true;
  return false;
}

std::vector<enabled<plugin>> profile::at(extension_point point) const {
  std::vector<enabled<plugin>> found;
  with_list(*this, point, [&](const auto& list) {
    for (const auto& each : list)
      found.push_back({each.plugin, each.id, each.weight});
  });
  return found;
}

void profile::enable(plugin_id id, extension_point point, std::int32_t weight) {
  instances[id].points.set(static_cast<std::size_t>(point));
  with_list(*this, point, [&]<class Interface>(std::vector<enabled<Interface>>& list) {
    const auto* typed = instances[id].as<Interface>();
    if (typed != nullptr && std::ranges::find(list, id, &enabled<Interface>::id) == list.end())
      list.push_back({typed, id, weight});
  });
  if (point == extension_point::pre_filter && queueing.plugin == nullptr)
    queueing = {instances[id].as<queue_policy>(), id};
  if (point == extension_point::pre_filter && evicting == nullptr)
    evicting = instances[id].as<preemption_policy>();
  if (point == extension_point::score && ranking_devices.plugin == nullptr)
    ranking_devices = {instances[id].as<device_ranker>(), id};
  const auto* checker = instances[id].as<pre_filter_plugin>();
  if (point == extension_point::pre_filter && checker != nullptr && checker->needs_rare_spec())
    needing_rare_spec |= just(id);
  if (point == extension_point::filter && checker != nullptr && checker->filter_needs_note())
    enable(id, extension_point::pre_filter, weight);
  const auto* preparer = instances[id].as<pre_score_plugin>();
  if (point == extension_point::score && preparer != nullptr && preparer->score_needs_note())
    enable(id, extension_point::pre_score, weight);
  for (const auto implied : instances[id].plugin->points_implied_by(point))
    enable(id, implied, weight);
}

const profile* profile_set::of(const model::pod& pod) const {
  const auto found = std::ranges::find(all, pod.spec.scheduler_name, &profile::scheduler_name);
  return found == all.end() ? nullptr : &*found;
}

void profile_set::prepare_table(node_table& cluster) const {
  cluster.drop_configured_indexes();
  for (const auto& each : all)
    for (std::size_t id = 0; id < each.instances.size(); ++id)
      if (each.runs(static_cast<plugin_id>(id)))
        each.instances[id].plugin->prepare_table(cluster);
}

} // namespace usher::plugins
