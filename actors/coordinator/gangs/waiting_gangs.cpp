#include "usher/actors/coordinator/gangs/waiting_gangs.hpp"

#include "usher/plugins/gangs/gang_reservation.hpp"
#include "usher/plugins/indexes/pods/group_members.hpp"
#include "usher/scheduling/reservations/waiting_gang_plan.hpp"

#include <ranges>

namespace usher::actors {
namespace {

constexpr std::size_t most_gangs_woken = 16;
constexpr auto between_plans_in_vain = std::chrono::seconds{30};

} // namespace

void waiting_gangs::end_turn(const scheduling::gang_setting& setting,
                             std::span<const plugins::domain> domains,
                             const scheduling::gang_outcome& result) {
  using enum scheduling::gang_outcome::ending;
  const auto& group = setting.in.key;
  if (result.is_unfinished && result.how == unplaced)
    return;
  if (result.lacks_room(*setting.profile)) {
    wait_for_room(setting, domains);
    return;
  }
  if (const auto* policy = setting.profile->queueing.plugin)
    policy->note_hopeless(group, false, peers_.cache.nodes());
  drop(group);
  if (result.how == placed)
    timeouts_.forget(group);
}

void waiting_gangs::wait_for_room(scheduling::gang_setting setting,
                                  std::span<const plugins::domain> domains) {
  const auto& group = setting.in.key;
  const auto& profile = *setting.profile;
  const auto& nodes = peers_.cache.nodes();
  if (const auto count = timeouts_.expire(setting, nodes, peers_.meter.now()); count > 0)
    log_.warning("the pod group {} has waited in vain for {} pod(s) to end, so it reserves no more room that "
                 "depends on them",
                 group.full_name(), count);
  setting.outlasting = timeouts_.outlasting(group, nodes);

  const auto unplanned = unplanned_.find(group);
  bool could_fit =
    (unplanned == unplanned_.end() || (policy_.has_timers && unplanned->second <= peers_.meter.now())) &&
    may_ever_fit(setting, domains, nodes);
  // A gang that only outlasting pods keep out retains its part of its queue's share, with which it may yet
  // reclaim.
  const auto note_hopeless = [&] {
    if (profile.queueing.plugin != nullptr)
      profile.queueing->note_hopeless(group, !could_fit && setting.outlasting.empty(), nodes);
  };
  note_hopeless(); // It bears on the rank.
  if (could_fit) {
    const auto rank = line_.rank_for(setting);
    const bool reserves =
      line_.would_be_first(group, rank) && plugins::gang_reservation::of(profile).reserves_for_waiting_gang;
    could_fit = !reserves || reserve_for(setting, domains);
    if (!reserves && kept_ && kept_->group == group)
      release();
    line_.put(group, rank);
    if (could_fit && *line_.first() == group)
      known_first_ = group;
    up_to_date_.insert(group);
  }
  if (!could_fit) {
    note_hopeless();
    drop(group);
  }
}

bool waiting_gangs::reserve_for(const scheduling::gang_setting& setting,
                                std::span<const plugins::domain> domains) {
  const auto& group = setting.in.key;
  auto plan = [&] {
    auto scratch =
      peers_.cache.begin_transaction(); // It ends as it began, so the shards need not hear of it.
    return plan_for_waiting_gang(setting, domains, scratch);
  }();
  if (!plan) {
    unplanned_[group] = peers_.meter.now() + between_plans_in_vain;
    return false;
  }
  unplanned_.erase(group);
  if (!kept_ || kept_->group != group) {
    may_have_room_ = kept_.has_value(); // The other gang's room may have been all that was in its way.
    release();
  } else if (const auto& start = plan->terms().starts_by; start && kept_->starts_by) {
    plan->set_start(
      std::min(*start, *kept_->starts_by)); // Or each pod that is let in could make way for the next.
  }
  kept_ = plan->terms();
  if (policy_.has_timers)
    timeouts_.note_reserved(group, plugins::gang_reservation::of(*setting.profile).reservation_timeout,
                            peers_.meter.now());
  peers_.cache.reserve(kept_->id(),
                       plan->placeholders(*setting.example(), setting.eviction_rules() != nullptr));
  return true;
}

void waiting_gangs::release() {
  if (const auto kept = std::exchange(kept_, std::nullopt)) {
    peers_.cache.reserve(kept->id(), {});
    timeouts_.note_released(kept->group, peers_.meter.now());
  }
}

void waiting_gangs::drop(const model::object_key& group) {
  line_.remove(group);
  up_to_date_.erase(group);
  if (kept_ && kept_->group == group)
    release();
  if (known_first_ == group)
    known_first_.reset();
}

void waiting_gangs::review(const model::object_key& group) {
  const auto& nodes = peers_.cache.nodes();
  const auto* object = nodes.find(group);
  if (object == nullptr) {
    unplanned_.erase(group);
    timeouts_.forget(group);
  }
  if (!line_.contains(group))
    return;
  const auto& members = nodes.index<plugins::group_members>();
  const auto pending = groups_.count_ungated(group);
  if (object == nullptr || pending == 0 || (members.is_whole(*object) && !members.of(group).empty()) ||
      std::cmp_less(members.count(group) + pending, object->as<model::pod_group>().terms.minimum))
    drop(group);
}

void waiting_gangs::note_pod_gone(const model::pod& pod) {
  if (line_.all().empty())
    return;
  up_to_date_.clear();
  const auto* row = kept_ ? peers_.cache.nodes().find(pod.node_name) : nullptr;
  may_have_room_ |= row != nullptr && !row->placeholders.empty();
}

/// Pods that it would evict are not in its way.
bool waiting_gangs::has_room_now() const {
  const auto& nodes = peers_.cache.nodes();
  return std::ranges::all_of(nodes.reservations().at(kept_->id()), [&](const auto& each) {
    const auto& row = nodes.rows()[each.first];
    const auto& kept = each.second->spec;
    auto used = kept.uses.request;
    for (const auto& [pod, reservations] : row.pods)
      if (!kept.may_preempt || pod->spec.priority >= kept.priority)
        used += pod->spec.uses.request;
    bool fits = row.node != nullptr;
    kept.uses.request.for_each([&](std::string_view resource, std::int64_t /*amount*/) {
      fits =
        fits && (used[resource] <= row.node->allocatable[resource] || row.node->allocatable[resource] == 0);
    });
    return fits;
  });
}

void waiting_gangs::wake(const model::object_key& group) {
  for (auto& member : groups_.pending_in(group))
    peers_.queue.activate(std::move(member));
}

void waiting_gangs::wake_first() {
  if (std::exchange(may_have_room_, false) && kept_ && has_room_now())
    wake(kept_->group);
  if (const auto* first = line_.first(); first != nullptr && std::exchange(known_first_, *first) != *first)
    wake(*first);
}

bool waiting_gangs::wake_if_room_was_freed() {
  bool has_woken = false;
  for (const auto& [rank, group] : line_.all() | std::views::take(most_gangs_woken)) {
    if (up_to_date_.insert(group).second) {
      wake(group);
      has_woken = true;
    }
  }
  return has_woken;
}

} // namespace usher::actors
