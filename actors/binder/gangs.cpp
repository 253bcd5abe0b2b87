// The binder's part in a gang. A Binding cannot be undone, so all that can still fail happens before the
// first.

#include "usher/actors/binder/binder.hpp"

#include <fmt/core.h>

namespace usher::actors {

void binder::form_gang(const messages::gang_start& terms) {
  const auto gang = std::make_shared<gang_barrier>(gang_barrier{terms, terms.members.size()});
  for (const auto& uid : terms.members) {
    auto& run = cycles_.at(uid);
    run.gang = gang;
    if (policy_.overlaps_pods) // However many there are, they hold up no other pod's binding.
      say_waiting(run);
  }
}

bool binder::may_bind_with_gang(cycle& run) {
  const auto gang = run.gang;
  gang->ready += std::exchange(run.is_ready_in_gang, true) ? 0 : 1;
  if (gang->ready < gang->terms.needed)
    return false;
  break_up(*gang, std::nullopt);
  return true;
}

void binder::leave_gang(cycle& run, const plugins::failure& why) {
  const auto gang = std::exchange(run.gang, nullptr);
  gang->ready -= run.is_ready_in_gang ? 1 : 0;
  if (--gang->left < gang->terms.needed)
    break_up(*gang, plugins::failure{
                      .is_error = why.is_error,
                      .message = fmt::format("pod group is unschedulable: the binding of {} has failed: {}",
                                             run.binding->pod().name, why.message),
                      .nominated_node = ""});
}

/// Each member goes on alone, or else fails.
void binder::break_up(const gang_barrier& gang, const std::optional<plugins::failure>& why) {
  for (const auto& uid : gang.terms.members) {
    const auto found = cycles_.find(uid);
    if (found == cycles_.end() || found->second.gang.get() != &gang)
      continue;
    auto& run = found->second;
    run.gang.reset();
    if (!run.doomed)
      run.doomed = why;
    released_.push_back(uid);
  }
}

void binder::drive_released(model::instant now) {
  while (!released_.empty())
    for (const auto& uid : std::exchange(released_, {}))
      if (const auto found = cycles_.find(uid); found != cycles_.end())
        drive(found->second, now);
}

} // namespace usher::actors
