// The coordinator's part in a preemption: from the victims that PostFilter has named until they are gone.

#include "usher/actors/coordinator/coordinator.hpp"

#include <algorithm>

namespace usher::actors {

void coordinator::preempt(const model::pod_ptr& pod, const plugins::failure& why,
                          messages::returned_pod afterwards) {
  const auto& node = *why.nominated_node;
  if (const auto* row = store_.nodes().find(node))
    end_nominations(*row, pod->spec.priority);
  publish_changes();

  // A victim that is terminating for another reason is marked all the same, since the mark is what tells the
  // preemptor to wait. One that has the mark goes by itself, unless time stands still.
  std::vector<model::pod_ptr> staying;
  for (const auto& victim : why.victims)
    if (auto latest = store_.find(victim->uid); latest && (!latest->preempted || settings_.time_stands_still))
      staying.push_back(std::move(latest));
  if (staying.empty()) {
    to_queue_.returned.push_back(std::move(afterwards));
    return;
  }
  for (const auto& victim : evictions_.open(pod, std::move(afterwards), staying)) {
    // A victim that is not bound yet is only deleted if its binding can no longer be called off.
    if (const auto binding = bindings_.find(victim->uid);
        binding != bindings_.end() && !binding->second.is_in_doubt)
      to_binder_.preempted.push_back(victim->uid);
    else
      evict_if_victim(victim, node);
  }
}

void coordinator::end_nominations(const plugins::node_info& node,
                                  std::optional<std::int32_t> below_priority) {
  for (const auto& nominee : std::vector{node.nominees}) {
    if (below_priority && nominee->spec.priority >= *below_priority)
      continue;
    store_.nominate(nominee->uid, "");
    if (!is_leading_)
      continue;
    if (auto write = conditions_.want(store_.pending(nominee->uid), std::nullopt, ""))
      to_reporter_.conditions.push_back(std::move(*write));
  }
}

void coordinator::evict_if_victim(const model::pod_ptr& pod, const std::string& node) {
  if (auto preemptor = evictions_.preemptor_of(pod->uid))
    to_reporter_.evictions.push_back({pod, std::move(preemptor), node});
}

void coordinator::receive(const messages::evictions_ended& news) {
  for (const auto& victim : news.spared)
    settle_victim(victim, eviction_ledger::fate::spared);
  if (!settings_.time_stands_still) // Or else they are gone, as the watch is about to show.
    for (const auto& victim : news.marked)
      settle_victim(victim, eviction_ledger::fate::terminating);
}

void coordinator::settle_victim(const model::pod_uid& victim, eviction_ledger::fate outcome) {
  for (auto& preemptor : evictions_.settle(victim, outcome)) {
    if (settings_.time_stands_still && preemptor.setback == messages::setback::none)
      handed_out_.push_front({preemptor.uid}); // It is still its turn.
    else
      to_queue_.returned.push_back(std::move(preemptor));
  }
}

/// After a pod has left the node. A try while a victim is still there would only add a failure to write.
void coordinator::call_nominees(const std::string& node) {
  const auto* row = store_.nodes().find(node);
  if (row == nullptr || row->nominees.empty() ||
      std::ranges::any_of(row->pods, [](const auto& each) { return each.pod->preempted; }))
    return;
  for (const auto& nominee : row->nominees)
    if (!evictions_.holds_back(nominee->uid))
      to_queue_.cleared.push_back(nominee->uid);
}

} // namespace usher::actors
