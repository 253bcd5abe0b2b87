#include "usher/actors/coordinator/clients/condition_tracker.hpp"

namespace usher::actors {

std::optional<model::mark_unscheduled> condition_tracker::wish::write_for(const model::pod_ptr& pod) const {
  auto shown = pod->failure;
  if (failure && shown.observed_generation == 0) // An API server may be set to drop this field.
    shown.observed_generation = failure->observed_generation;
  model::mark_unscheduled wanted{pod, failure.value_or(shown), nominated_node.value_or(pod->nominated_node)};
  if (wanted.failure == shown && wanted.nominated_node == pod->nominated_node)
    return std::nullopt;
  return wanted;
}

std::optional<model::mark_unscheduled>
condition_tracker::want(const model::pod_ptr& pod, std::optional<model::scheduling_failure> failure,
                        std::optional<std::string> nominated_node) {
  const auto [entry, is_new] = unconfirmed_.try_emplace(pod->uid);
  auto& wanted = entry->second;
  if (failure)
    wanted.failure = std::move(failure);
  if (nominated_node)
    wanted.nominated_node = std::move(nominated_node);
  auto write = wanted.write_for(pod);
  if (!write && is_new) // Otherwise an earlier write may yet replace what is shown.
    unconfirmed_.erase(entry);
  return write;
}

std::optional<model::mark_unscheduled> condition_tracker::observe(const model::pod_ptr& pod) {
  const auto found = unconfirmed_.find(pod->uid);
  if (found == unconfirmed_.end())
    return std::nullopt;
  auto write = found->second.write_for(pod);
  if (!write)
    unconfirmed_.erase(found);
  return write;
}

bool condition_tracker::is_nomination_under_way(const model::pod_uid& uid) const {
  const auto found = unconfirmed_.find(uid);
  return found != unconfirmed_.end() && found->second.nominated_node;
}

} // namespace usher::actors
