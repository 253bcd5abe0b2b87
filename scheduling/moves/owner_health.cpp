#include "usher/scheduling/moves/owner_health.hpp"

#include "usher/scheduling/moves/replacement.hpp"

namespace usher::scheduling {

std::string owner_name_of(const model::pod& pod) {
  const auto& facts = pod.details->moves;
  return facts->owner_kind.empty() ? ""
                                   : facts->owner_kind + ' ' + pod.namespace_name + '/' + facts->owner_name;
}

void owner_health::count(const model::pod& pod, int step) {
  const auto& facts = pod.details->moves;
  if (pod.terminating || pod.finished || facts->owner_kind.empty() || facts->comes_with_node())
    return;
  const auto entry = by_owner_.try_emplace(owner_name_of(pod)).first;
  entry->second.active += step;
  entry->second.bound += pod.node_name.empty() ? 0 : step;
  entry->second.ready += facts->ready == model::move_facts::readiness::ready ? step : 0;
  if (entry->second.active == 0)
    by_owner_.erase(entry);
}

bool owner_health::is_whole(const model::pod& pod, const plugins::node_table& cluster) const {
  const auto found = by_owner_.find(owner_name_of(pod));
  // A Job that is near its end wants fewer pods than its parallelism.
  const auto* owner = pod.details->moves->owner_kind == "Job" ? nullptr : owner_of(pod, cluster);
  return found != by_owner_.end() && found->second.ready == found->second.active &&
         (owner == nullptr || found->second.active == owner->replicas);
}

bool owner_health::has_all_placed(const model::pod& pod, const plugins::node_table& cluster) const {
  const auto found = by_owner_.find(owner_name_of(pod));
  const auto* owner = owner_of(pod, cluster);
  return found != by_owner_.end() && owner != nullptr && found->second.bound >= owner->replicas;
}

} // namespace usher::scheduling
