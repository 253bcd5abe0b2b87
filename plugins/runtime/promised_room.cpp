#include "usher/plugins/runtime/promised_room.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/nominee_rows.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {
namespace {

bool ends_in_time(const model::pod& pod, const model::room_reservation& kept, model::timestamp now) {
  const auto deadline = pod.spec.rare->deadline_seconds;
  return deadline > 0 && kept.starts_by &&
         std::chrono::system_clock::to_time_t(now) + deadline <= *kept.starts_by;
}

bool is_kept_for(const model::room_reservation& kept, const model::pod& pod) {
  const auto& [kind, namespace_name, name] = kept.group;
  return kind == model::resource::pods && name == pod.name && namespace_name == pod.namespace_name;
}

/// Then a waiting gang has that room only after the pod, which may have evicted others for it.
bool has_room_of_its_own(const model::pod& pod, const node_table& cluster) {
  using enum model::room_reservation::purpose;
  const auto group = group_of(pod);
  if (!pod.nominated_node.empty())
    return true;
  return group && std::ranges::any_of(std::array{lost_member, min_resources}, [&](auto why) {
           return cluster.reservations().contains(model::room_reservation{*group, why}.id());
         });
}

} // namespace

bool makes_way(const profile& profile, const model::pod& pod, const model::pod& waiting,
               const node_table& cluster) {
  const auto* kept = waiting.reservation();
  if (kept != nullptr && (kept->group == group_of(pod) || is_kept_for(*kept, pod)))
    return false;
  const bool have_jobs = profile.evicting != nullptr && pod.job() != nullptr && waiting.job() != nullptr;
  const auto order = (have_jobs ? profile.evicting->precedence(pod, waiting, cluster) : std::nullopt)
                       .value_or(pod.spec.priority <=> waiting.spec.priority);
  if (std::is_gt(order))
    return false;
  if (kept == nullptr || kept->why != model::room_reservation::purpose::waiting_gang)
    return true;
  return !(std::is_lt(order) && waiting.spec.may_preempt) && !ends_in_time(pod, *kept, cluster.time()) &&
         !has_room_of_its_own(pod, cluster);
}

std::vector<std::string> exceptions_for(const profile& profile, const model::pod& pod,
                                        const node_table& cluster) {
  std::vector<std::string> found;
  const auto check = [&](const model::pod& waiting) {
    if (makes_way(profile, pod, waiting, cluster) != (waiting.spec.priority >= pod.spec.priority))
      found.push_back(waiting.uid);
  };
  for (const auto& [id, rows] : cluster.reservations())
    check(*rows.begin()->second);
  if (pod.job() != nullptr)
    for (const auto row : cluster.index<nominee_rows>().all())
      for (const auto& nominee : cluster.rows()[row].nominees)
        check(*nominee);
  std::ranges::sort(found);
  return found;
}

} // namespace usher::plugins
