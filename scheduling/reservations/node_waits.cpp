#include "usher/scheduling/reservations/node_waits.hpp"

#include "usher/model/objects/group_membership.hpp"

namespace usher::scheduling {

node_waits::node_waits(const gang_setting& setting, const gang_room& room, const plugins::node_table& cluster)
  : setting_(setting), room_(room), rules_(setting.eviction_rules()),
    reservation_(model::room_reservation{setting.in.key}.id()),
    now_(std::chrono::system_clock::to_time_t(cluster.time())) {}

bool node_waits::may_end(const model::pod& pod, const plugins::node_info& node) const {
  return group_of(pod) != setting_.in.key && !is_permanent(pod, node.node->name) &&
         !setting_.outlasting.contains(pod.uid);
}

node_waits::wait node_waits::for_room(const load& wanted, const plugins::node_info& node) const {
  const auto offer = room_.offer_of(node);
  load used(offer.size());
  std::vector<std::pair<std::int64_t, const model::pod*>> ending;
  for (const auto& placed : node.pods) {
    const auto& pod = *placed.pod;
    if (rules_ && group_of(pod) != setting_.in.key && rules_->standing_of(pod))
      continue;
    give(used, room_.load_of(pod));
    if (const auto deadline = pod.spec.rare->deadline_seconds; pod.terminating)
      ending.emplace_back(now_, &pod);
    else if (deadline > 0)
      ending.emplace_back(std::min(pod.started_at, now_) + deadline, &pod);
  }
  const auto missing = [&] {
    double most = 0;
    for (std::size_t i = 0; i < offer.size(); ++i)
      if (const auto lack = model::int128{used[i]} + wanted[i] - offer[i];
          wanted[i] > 0 && lack > 0 && offer[i] != model::boundless)
        most = std::max(most, static_cast<double>(lack) / static_cast<double>(offer[i] + 1));
    return most;
  };
  wait result{missing() > 0, std::ranges::count(node.placeholders, reservation_, &model::pod::uid) == 0, 0,
              missing()};
  std::ranges::sort(ending, {}, [](const auto& each) { return each.first; });
  for (const auto& [at, pod] : ending) {
    if (missing() == 0)
      break;
    take(used, room_.load_of(*pod));
    result.until = at;
  }
  if (missing() > 0)
    result.until = never;
  return result;
}

} // namespace usher::scheduling
