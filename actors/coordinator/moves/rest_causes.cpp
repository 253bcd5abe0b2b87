#include "usher/actors/coordinator/moves/rest_causes.hpp"

#include "usher/plugins/rebalancing/owners.hpp"
#include "usher/scheduling/gangs/classify_member.hpp"
#include "usher/scheduling/moves/pins.hpp"

namespace usher::actors {

bool rest_causes::observe(const model::update<model::pod>& update) {
  const auto& pod = update.latest();
  if (update.after && pod.awaits_node() && pod.spec.gates.empty() &&
      (pod.failure.reason != condition_reason(false) || !pod.nominated_node.empty()) &&
      peers_.cache.pending(pod.uid)) {
    unrefused_.insert(pod.uid);
    return false;
  }
  return unrefused_.erase(pod.uid) > 0 && unrefused_.empty();
}

void rest_causes::observe(const model::update<model::object>& update) {
  const auto& key = update.latest().key;
  if (is_built_in(key.kind) || plugins::owner_in(update.latest()) == nullptr)
    return;
  if (update.after && !scheduling::rollout_of(*update.after, peers_.cache.nodes()).empty())
    rolling_[key] = peers_.meter.now();
  else
    rolling_.erase(key);
}

std::string rest_causes::cause(const std::function<bool(const model::pod_uid&)>& is_replacement) {
  const auto& cache = peers_.cache;
  for (auto each = rolling_.begin(); each != rolling_.end(); each = rolling_.erase(each))
    if (const auto* owner = cache.nodes().find(each->first);
        owner != nullptr && peers_.meter.now() < each->second + longest_pause_of_rollout)
      if (const auto workload = scheduling::rollout_of(*owner, cache.nodes()); !workload.empty())
        return "during the rollout of the " + workload;
  for (const auto& uid : unrefused_) {
    const auto pod = cache.pending(uid);
    const auto* profile = pod ? cache.profiles()->of(*pod) : nullptr;
    if (profile != nullptr && !is_replacement(uid) && scheduling::is_ready(*profile, *pod, cache.nodes()))
      return "while " + pod->full_name() + " is pending, and may fit";
  }
  return {};
}

} // namespace usher::actors
