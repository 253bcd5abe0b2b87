#include "usher/scheduling/reservations/reservation_timeouts.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/scheduling/gangs/gang_room.hpp"

#include <algorithm>

namespace usher::scheduling {

void reservation_timeouts::note_reserved(const model::object_key& group, model::duration first_timeout,
                                         model::instant now) {
  auto& own = gangs_.try_emplace(group, record{first_timeout, first_timeout}).first->second;
  own.kept_since = own.kept_since.value_or(now);
}

void reservation_timeouts::note_released(const model::object_key& group, model::instant now) {
  if (const auto own = gangs_.find(group); own != gangs_.end())
    own->second.left -= now - std::exchange(own->second.kept_since, std::nullopt).value_or(now);
}

std::size_t reservation_timeouts::expire(const gang_setting& setting, const plugins::node_table& cluster,
                                         model::instant now) {
  const auto& group = setting.in.key;
  const auto found = gangs_.find(group);
  if (found == gangs_.end() || now - found->second.kept_since.value_or(now) < found->second.left)
    return 0;
  const auto kept = cluster.reservations().find(model::room_reservation{group}.id());
  if (kept == cluster.reservations().end())
    return 0;
  auto& own = found->second;
  own.left = own.timeout = 2 * std::min(own.timeout, model::duration::max() / 2);
  own.kept_since = now;

  const auto before = own.outlasting.size();
  const auto rules = setting.eviction_rules();
  for (const auto& [row, placeholder] : kept->second) {
    const auto& node = cluster.rows()[row];
    for (const auto& [pod, reservations] : node.pods)
      if (node.node && pod->spec.rare->deadline_seconds == 0 && group_of(*pod) != group &&
          !is_permanent(*pod, node.node->name) && !(rules && rules->standing_of(*pod)))
        own.outlasting.emplace(pod->uid, node.node->name);
  }
  return own.outlasting.size() - before;
}

std::set<model::pod_uid> reservation_timeouts::outlasting(const model::object_key& group,
                                                          const plugins::node_table& cluster) {
  const auto own = gangs_.find(group);
  if (own == gangs_.end())
    return {};
  std::set<model::pod_uid> found;
  std::erase_if(own->second.outlasting, [&](const auto& each) {
    const auto* node = cluster.find(each.second);
    const auto is_it = [&](const plugins::placed_pod& placed) { return placed.pod->uid == each.first; };
    return node == nullptr || std::ranges::none_of(node->pods, is_it);
  });
  for (const auto& [uid, node] : own->second.outlasting)
    found.insert(found.end(), uid);
  return found;
}

} // namespace usher::scheduling
