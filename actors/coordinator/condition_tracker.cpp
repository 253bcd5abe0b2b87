#include "usher/actors/coordinator/condition_tracker.hpp"

namespace usher::actors {
namespace {

bool is_shown(const model::mark_unscheduled& wanted) {
  auto shown = wanted.pod->failure;
  if (shown.observed_generation == 0) // An API server may be set to drop this field.
    shown.observed_generation = wanted.failure.observed_generation;
  return shown == wanted.failure && wanted.pod->nominated_node == wanted.nominated_node;
}

} // namespace

std::optional<model::mark_unscheduled> condition_tracker::want(const model::pod_ptr& pod,
                                                               model::scheduling_failure failure,
                                                               std::optional<std::string> nominated_node) {
  const auto earlier = unconfirmed_.find(pod->uid);
  const bool is_under_way = earlier != unconfirmed_.end();
  const model::mark_unscheduled wanted{
    pod, std::move(failure),
    std::move(nominated_node).value_or(is_under_way ? earlier->second.nominated_node : pod->nominated_node)};
  const bool shown = is_shown(wanted);
  if (!shown || is_under_way) // An earlier write may yet replace what is shown.
    unconfirmed_[pod->uid] = wanted;
  return shown ? std::nullopt : std::optional{wanted};
}

std::optional<model::mark_unscheduled> condition_tracker::observe(const model::pod_ptr& pod) {
  const auto found = unconfirmed_.find(pod->uid);
  if (found == unconfirmed_.end())
    return std::nullopt;
  found->second.pod = pod;
  if (!is_shown(found->second))
    return found->second;
  unconfirmed_.erase(found);
  return std::nullopt;
}

} // namespace usher::actors
