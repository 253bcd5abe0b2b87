#include "usher/actors/coordinator/gangs/gang_upkeep.hpp"

#include "usher/model/base/metrics.hpp"
#include "usher/model/objects/group_membership.hpp"

namespace usher::actors {

gang_upkeep::gang_upkeep(clients& all_peers, pod_group_cache& all_groups,
                         const preemption_tracker& preemption, run_policy policy, const model::logger& log)
  : peers(all_peers), groups(all_groups), waiting(peers, groups, policy, log),
    running(peers, groups, policy, log), deferred(peers, groups, preemption, waiting, policy),
    tenants(peers, groups, policy) {}

void gang_upkeep::observe(const model::update<model::pod>& update) {
  const auto& [before, after] = update;
  if (!deferred.empty() && before && !peers.cache.pending(before->uid))
    deferred.take(before->uid);
  if (!before || before->node_name.empty() || before->finished || (after && !after->finished))
    return;
  waiting.note_pod_gone(*before);
  if (group_of(*before))
    running.note_member_gone(before);
}

void gang_upkeep::observe(const plugins::node_info& row) {
  waiting.note_node_changed();
  running.note_node_changed(row);
}

void gang_upkeep::update_reservations() {
  const auto before = peers.cache.last_change();
  if (groups.has_touched()) {
    const auto touched = groups.take_touched();
    std::vector<model::object_key> keys(touched.begin(), touched.end());
    std::ranges::sort(keys, {},
                      [](const auto& key) { return std::tie(key.kind, key.namespace_name, key.name); });
    for (const auto& each : keys) {
      waiting.review(each);
      running.review(each);
    }
  }
  running.advance();
  waiting.wake_first();
  if (peers.cache.last_change() != before)
    peers.publish_changes();
}

std::optional<model::instant> gang_upkeep::next_deadline() const {
  std::optional<model::instant> soonest;
  for (const auto& due : {running.next_deadline(), deferred.next_deadline(), tenants.next_deadline()})
    if (due)
      soonest = std::min(*due, soonest.value_or(*due));
  return soonest;
}

void gang_upkeep::add_to(model::readings& result) const {
  namespace metrics = model::metrics;
  using purpose = model::room_reservation::purpose;
  for (const auto why : {purpose::waiting_gang, purpose::lost_member, purpose::min_resources})
    result.of(metrics::reservations, {std::string{model::room_reservation{.why = why}.purpose_label()}});
  for (const auto& [id, rows] : peers.cache.nodes().reservations()) {
    const std::string label{rows.begin()->second->reservation()->purpose_label()};
    result.add(metrics::reservations, {label}, 1);
    for (const auto& [row, placeholder] : rows)
      placeholder->spec.uses.request.for_each([&](std::string_view resource, std::int64_t amount) {
        result.add(metrics::reserved, {label, std::string{resource}},
                   in_base_units(resource, static_cast<double>(amount)));
      });
  }
  result.add(metrics::waiting_gangs, {}, waiting.size());
  if (!deferred.empty())
    result.add(metrics::pending_pods, {"active"}, deferred.size());
  running.add_to(result);
  tenants.add_to(result);
}

} // namespace usher::actors
