#include "usher/actors/coordinator/gangs/running_gangs.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"
#include "usher/scheduling/reservations/min_resources_plan.hpp"

#include <ranges>

namespace usher::actors {
namespace {

using purpose = model::room_reservation::purpose;

constexpr std::size_t most_events_for_a_gang = 16;

std::string id_of(const model::object_key& group, purpose why) {
  return model::room_reservation{group, why}.id();
}

bool has_room_for(const model::pod& pod, const plugins::node_info* row) {
  bool fits = row != nullptr;
  pod.spec.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
    fits = fits && amount <= row->node->allocatable[resource] - row->used.request[resource];
  });
  return fits;
}

} // namespace

/// A victim's room is its preemptor's.
void running_gangs::note_member_gone(const model::pod_ptr& member) {
  const auto own = records_.find(group_of(*member).value());
  if (own != records_.end() && policy_.has_timers && !member->preempted)
    own->second.lost.push_back({member, peers_.meter.now()});
}

void running_gangs::note_node_changed(const plugins::node_info& row) {
  for (const auto& each : row.placeholders) {
    const auto& group = each->reservation()->group;
    if (const auto own = records_.find(group); own != records_.end()) {
      own->second.planned_for.reset();
      review_at(model::instant::min(), group, own->second);
    }
  }
}

void running_gangs::review_at(model::instant when, const model::object_key& group, record& own) {
  if (own.due && (*own.due)->first <= when)
    return;
  if (own.due)
    due_.erase(*own.due);
  own.due = due_.emplace(when, group);
}

void running_gangs::advance() {
  while (!due_.empty() && due_.begin()->first <= peers_.meter.now())
    review(model::object_key{due_.begin()->second});
}

void running_gangs::forget(const model::object_key& group) {
  const auto own = records_.extract(group);
  if (!own)
    return;
  if (const auto& due = own.mapped().due)
    due_.erase(*due);
  for (const auto why : {purpose::lost_member, purpose::min_resources})
    peers_.cache.reserve(id_of(group, why), {});
  groups_.note_broken(group, false);
}

void running_gangs::review(const model::object_key& group) {
  const auto& nodes = peers_.cache.nodes();
  const auto& object = nodes.objects()[group];
  const auto* members = object ? &nodes.index<plugins::group_members>().of(group) : nullptr;
  const auto* profile = members != nullptr && !members->empty()
                          ? peers_.cache.profiles()->of(*members->begin()->second.first)
                          : nullptr;
  if (profile == nullptr || !plugins::gang_plugin::of(*profile, group.kind)) {
    forget(group);
    return;
  }
  auto& own = records_[group];
  if (const auto due = std::exchange(own.due, std::nullopt))
    due_.erase(*due);
  const auto given = plugins::gang_reservation::of(*profile);
  if (!own.lost.empty())
    keep_lost_room(*object, given, own);
  if (given.reserves_min_resources && !own.had_min_resources)
    keep_min_resources(object, *profile, own);
  if (policy_.has_timers)
    check_if_broken(*object, given, own);
}

/// It keeps no more than the gang lacks of its minimum. What a replacement has taken goes first.
void running_gangs::keep_lost_room(const model::object& group, const settings& given, record& own) {
  const auto& nodes = peers_.cache.nodes();
  const auto now = peers_.meter.now();
  const auto& members = nodes.index<plugins::group_members>();
  const auto lacking =
    members.is_whole(group) ? 0 : scheduling::gang_of(nodes.objects()[group.key], nodes).needed();
  std::erase_if(own.lost, [&](const lost_member& each) {
    return each.at + given.replacement_timeout <= now || nodes.find(each.pod->node_name) == nullptr ||
           members.has_succeeded(group.key, each.pod->uid);
  });
  while (own.lost.size() > lacking) {
    const auto taken = std::ranges::find_if(own.lost, [&](const lost_member& each) {
      return !has_room_for(*each.pod, nodes.find(each.pod->node_name));
    });
    own.lost.erase(taken != own.lost.end() ? taken : own.lost.begin());
  }
  scheduling::reservation_plan plan{group.key, purpose::lost_member};
  for (const auto& each : own.lost)
    plan.add_member(*each.pod, *nodes.find(each.pod->node_name)->node);
  if (own.lost.empty()) {
    peers_.cache.reserve(plan.terms().id(), {});
    return;
  }
  peers_.cache.reserve(plan.terms().id(), plan.placeholders(*own.lost.front().pod, false));
  review_at(own.lost.front().at + given.replacement_timeout, group.key, own);
}

void running_gangs::keep_min_resources(const model::object_ptr& group, const plugins::profile& profile,
                                       record& own) {
  const auto& nodes = peers_.cache.nodes();
  const auto& wanted = group->as<model::pod_group>().terms.least_resources;
  if (wanted == model::resource_list{} && !own.planned_for)
    return;
  auto& members = nodes.index<plugins::group_members>();
  const bool has_succeeded = members.count(group->key) > members.of(group->key).size();
  if (std::pair now{members.request_of(group->key), wanted};
      std::exchange(own.planned_for, now) == now && !has_succeeded)
    return;
  const scheduling::gang_setting setting{
    {peers_.cache.profiles(), &profile},
    {group->key, group, plugins::gang_plugin::of(profile, group->key.kind).value()},
    scheduling::gang_of(group, nodes),
    {&nodes}};
  const auto plan = plan_min_resources(setting, nodes);
  own.had_min_resources = !plan && wanted != model::resource_list{};
  peers_.cache.reserve(id_of(group->key, purpose::min_resources),
                       plan ? plan->placeholders(*setting.example(), false)
                            : std::map<std::string, model::pod_ptr>{});
}

void running_gangs::check_if_broken(const model::object& group, const settings& given, record& own) {
  const auto now = peers_.meter.now();
  if (peers_.cache.nodes().index<plugins::group_members>().is_whole(group)) {
    own.below_minimum_since.reset();
    own.is_broken = false;
  } else if (const auto since = own.below_minimum_since.value_or(now);
             since + given.broken_gang_timeout > now) {
    own.below_minimum_since = since;
    review_at(since + given.broken_gang_timeout, group.key, own);
  } else if (!std::exchange(own.is_broken, true) || given.releases_survivors) {
    report_broken(group, given);
    own.below_minimum_since = now; // In case an eviction fails, or the gang was waiting for its victims.
    if (given.releases_survivors)
      review_at(now + given.broken_gang_timeout, group.key, own);
  }
  groups_.note_broken(group.key, own.is_broken);
}

void running_gangs::report_broken(const model::object& group, const settings& given) {
  const auto& nodes = peers_.cache.nodes();
  const auto& index = nodes.index<plugins::group_members>();
  const auto& members = index.of(group.key);
  const auto note = fmt::format(
    "the pod group {} has {} of the {} members that it needs, and has lacked some for {}",
    model::quoted(group.key.name), index.count(group.key), group.as<model::pod_group>().terms.minimum,
    model::format_duration(given.broken_gang_timeout));
  const bool awaits_victims = std::ranges::any_of(
    groups_.pending_in(group.key), [&](const auto& uid) { return !peers_.cache.nomination_of(uid).empty(); });
  const bool releases = given.releases_survivors && !awaits_victims;
  log_.warning("in the namespace {}, {}; its survivors {}", group.key.namespace_name, note,
               releases ? "are evicted" : "keep their room");
  for (const auto& [uid, member] : members | std::views::take(most_events_for_a_gang))
    peers_.reporter.report_broken_gang(*member.first, note);
  for (const auto& [uid, member] : members) {
    if (const auto pod = peers_.cache.find(uid); releases && !pod->node_name.empty()) {
      peers_.reporter.evict({pod, pod, pod->node_name, note});
      ++released_;
    }
  }
}

void running_gangs::add_to(model::readings& result) const {
  result.add(model::metrics::broken_gangs, {},
             std::ranges::count_if(records_, [](const auto& each) { return each.second.is_broken; }));
  result.add(model::metrics::released_pods, {}, released_);
}

} // namespace usher::actors
