#include "usher/actors/coordinator/preemption_tracker.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/runtime/promised_room.hpp"

#include <algorithm>

namespace usher::actors {

void preemption_tracker::evict_then_requeue(const model::pod_ptr& preemptor, const plugins::failure& why,
                                            messages::returned_pod afterwards) {
  // A victim that is terminating for another reason is marked all the same, since the mark is what tells the
  // preemptor to wait. One that has the mark goes by itself, in a live cluster.
  std::vector<model::pod_ptr> staying;
  for (const auto& victim : why.victims)
    if (auto latest = peers_.cache.find(victim->uid);
        latest && !(latest->preempted && policy_.victims_take_time))
      staying.push_back(std::move(latest));
  if (staying.empty()) {
    peers_.queue.requeue(std::move(afterwards));
    return;
  }
  for (const auto& victim : evictions_.open(preemptor, std::move(afterwards), staying)) {
    if (const auto* binding = peers_.bindings.find(victim->uid); binding != nullptr && !binding->is_in_doubt)
      peers_.bindings.tell_preempted(victim->uid);
    else
      evict_if_victim(victim, victim->node_name.empty() ? *why.nominated_node : victim->node_name);
  }
}

void preemption_tracker::evict_if_victim(const model::pod_ptr& pod, const std::string& node) {
  if (auto preemptor = evictions_.preemptor_of(pod->uid))
    peers_.reporter.evict({pod, std::move(preemptor), node});
}

void preemption_tracker::receive(const messages::evictions_ended& news) {
  for (const auto& victim : news.spared)
    settle_victim(victim, eviction_tracker::fate::spared);
  if (policy_.victims_take_time) // Otherwise the watch is about to show that the victims are gone.
    for (const auto& victim : news.marked)
      settle_victim(victim, eviction_tracker::fate::terminating);
}

void preemption_tracker::settle_victim(const model::pod_uid& victim, eviction_tracker::fate outcome) {
  for (auto& preemptor : evictions_.settle(victim, outcome)) {
    if (!policy_.overlaps_pods && preemptor.reason == messages::requeue_reason::none)
      peers_.queue.put_first({preemptor.uid});
    else
      peers_.queue.requeue(std::move(preemptor));
  }
}

/// An attempt while a victim is still there would only add a failure to write.
void preemption_tracker::activate_nominees(const std::string& node) {
  const auto* row = peers_.cache.nodes().find(node);
  if (row == nullptr || row->nominees.empty() || has_victims(node))
    return;
  const auto awaits_victims = [&](const model::pod_uid& uid) {
    return evictions_.holds_back(uid) || has_victims(peers_.cache.nomination_of(uid));
  };
  for (const auto& nominee : row->nominees) {
    const auto group = group_of(*nominee);
    if (std::ranges::none_of(group ? groups_.pending_in(*group) : std::vector{nominee->uid}, awaits_victims))
      peers_.queue.activate(nominee->uid);
  }
}

void preemption_tracker::end_nominations(const plugins::node_info& node, const model::pod* preemptor,
                                         const std::optional<model::object_key>& except_of) {
  const auto* profile = preemptor != nullptr ? peers_.cache.profiles()->of(*preemptor) : nullptr;
  for (const auto& nominee : std::vector{node.nominees})
    if ((profile == nullptr || !makes_way(*profile, *preemptor, *nominee, peers_.cache.nodes())) &&
        !(except_of && group_of(*nominee) == except_of))
      end_nomination(nominee->uid);
}

void preemption_tracker::end_nomination(const model::pod_uid& nominee) {
  peers_.cache.nominate(nominee, "");
  peers_.reporter.report_nomination(peers_.cache.pending(nominee), "");
}

bool preemption_tracker::is_evicting_for(const model::object_key& group) const {
  return is_evicting() && std::ranges::any_of(groups_.pending_in(group), [&](const auto& member) {
           return evictions_.holds_back(member);
         });
}

bool preemption_tracker::has_victims(const std::string& node) const {
  const auto* row = peers_.cache.nodes().find(node);
  return row != nullptr &&
         std::ranges::any_of(row->pods, [](const auto& each) { return each.pod->preempted; });
}

} // namespace usher::actors
