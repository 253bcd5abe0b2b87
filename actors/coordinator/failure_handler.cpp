#include "usher/actors/coordinator/failure_handler.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/runtime/unfinished.hpp"
#include "usher/scheduling/gangs/classify_member.hpp"

namespace usher::actors {
namespace {

messages::requeue_reason requeue_reason_of(const failed_attempt& failed) {
  using enum messages::requeue_reason;
  // An assumed pod that has failed with no plugin rejecting it was preempted. No hint would wake it.
  if (failed.why.is_error || (failed.was_assumed && failed.why.rejected_by.plugins == 0))
    return error;
  if (failed.was_assumed)
    return rejected_late;
  return is_unfinished(failed.why) ? unfinished : rejected;
}

} // namespace

void failure_handler::handle(failed_attempt failed) {
  auto& cache = peers_.cache;
  const auto& why = failed.why;
  peers_.carry_out(std::move(failed.why.effects));
  if (why.nominated_node)
    cache.nominate(failed.pod, *why.nominated_node);
  peers_.publish_changes();
  const auto pod = cache.pending(failed.pod);
  if (!pod)
    return;
  peers_.reporter.report_failure(pod, why);
  if (const auto group = group_of(*pod))
    groups_.note_failure(*group, {condition_reason(why.is_error), why.message});

  messages::returned_pod returned{pod->uid, requeue_reason_of(failed), why.rejected_by,
                                  failed.judged_at.value_or(cache.last_change()), std::move(failed.notes)};
  if (const auto* profile = cache.profiles()->of(*pod))
    if (const auto in = scheduling::membership_of(*profile, *pod, cache.nodes()))
      returned.lacks_group = !in->group;
  if (why.victims.empty()) {
    peers_.queue.requeue(std::move(returned));
    return;
  }
  if (const auto* row = cache.nodes().find(*why.nominated_node))
    preemption_.end_nominations(*row, pod.get());
  peers_.publish_changes();
  preemption_.evict_then_requeue(pod, why, std::move(returned));
}

} // namespace usher::actors
