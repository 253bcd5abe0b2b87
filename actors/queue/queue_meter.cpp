#include "usher/actors/queue/queue_meter.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/objects/group_membership.hpp"

#include <utility>

namespace usher::actors {
namespace {

constexpr auto place_names = std::to_array<const char*>({"active", "backoff", "unschedulable", "gated"});

constexpr std::size_t position_of(queue_place where) {
  return static_cast<std::size_t>(where);
}

} // namespace

void queue_meter::add(tag& own, const model::pod& pod) {
  ++pods_[position_of(queue_place::in_flight)];
  if (const auto key = group_of(pod)) {
    own.group = &*groups_.try_emplace(*key).first;
    ++own.group->second[position_of(queue_place::in_flight)];
  }
}

void queue_meter::remove(tag& own) {
  --pods_[position_of(queue_place::in_flight)];
  if (auto* group = std::exchange(own.group, nullptr)) {
    auto& members = group->second;
    --members[position_of(queue_place::in_flight)];
    if (members == counts{})
      groups_.erase(groups_.find(group->first));
  }
}

void queue_meter::move(const tag& own, queue_place from, queue_place to) {
  --pods_[position_of(from)];
  ++pods_[position_of(to)];
  if (own.group != nullptr) {
    --own.group->second[position_of(from)];
    ++own.group->second[position_of(to)];
  }
}

void queue_meter::count_entry(const tag& own, queue_place at, std::string_view cause,
                              queue_place counted_as) {
  auto found = arrivals_.find(cause);
  if (found == arrivals_.end())
    found = arrivals_.try_emplace(std::string{cause}).first;
  auto& entered = found->second;
  const auto where = position_of(counted_as);
  const bool is_popped = at == queue_place::backoff && counted_as == queue_place::active;
  ++entered.pods[where];
  if (own.group == nullptr)
    ++entered.lone_pods[where];
  else if (is_popped || own.group->second[position_of(at)] == 1) // A group enters with its first member.
    ++entered.groups[where];
}

std::size_t queue_meter::count(queue_place where) const {
  return pods_[position_of(where)];
}

/// A group is where its most advanced member is. One with a member in flight is having its turn, and one that
/// does not exist is nowhere.
model::readings queue_meter::measure(std::span<const std::pair<const tag*, queue_place>> pods) {
  using enum queue_place;
  counts lone_pods{};
  std::size_t incomplete = 0;
  std::map<const group_table::value_type*, queue_place> group_places;
  for (const auto& [own, where] : pods) {
    if (own->group == nullptr) {
      ++lone_pods[position_of(where)];
    } else if (own->lacks_group && where == unschedulable) {
      ++incomplete;
    } else {
      auto& known = group_places.try_emplace(own->group, where).first->second;
      known = std::max(known, where) == in_flight ? in_flight : std::min(known, where);
    }
  }
  counts groups{};
  for (const auto& [group, where] : group_places)
    ++groups[position_of(where)];
  auto others = pods_;
  others[position_of(unschedulable)] -= incomplete;

  model::readings result;
  for (std::size_t where = 0; where < place_names.size(); ++where) {
    result.add(model::metrics::pending_pods, {place_names[where]}, others[where]);
    result.add(model::metrics::queued_entities, {place_names[where], "pod"}, lone_pods[where]);
    result.add(model::metrics::queued_entities, {place_names[where], "podgroup"}, groups[where]);
  }
  has_had_incomplete_ |= incomplete > 0;
  if (has_had_incomplete_)
    result.add(model::metrics::pending_pods, {"incomplete"}, incomplete);
  measure_arrivals(result);
  return result;
}

void queue_meter::measure_arrivals(model::readings& into) const {
  namespace metrics = model::metrics;
  for (const auto& [cause, entered] : arrivals_) {
    for (std::size_t where = 0; where < place_names.size(); ++where) {
      if (entered.pods[where] > 0)
        into.add(metrics::incoming_pods, {cause, place_names[where]}, entered.pods[where]);
      if (entered.lone_pods[where] > 0)
        into.add(metrics::incoming_entities, {cause, place_names[where], "pod"}, entered.lone_pods[where]);
      if (entered.groups[where] > 0)
        into.add(metrics::incoming_entities, {cause, place_names[where], "podgroup"}, entered.groups[where]);
    }
  }
}

} // namespace usher::actors
