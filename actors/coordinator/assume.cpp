#include "usher/actors/coordinator/assume.hpp"

namespace usher::actors {

void assume_and_bind(clients& peers, binding_tracker::record&& begun,
                     const scheduling::decision_summary& summary, run_policy policy) {
  auto& cache = peers.cache;
  const auto& binding = *begun.binding;
  const auto& uid = binding.pod().uid;
  begun.judged_at = cache.last_change();
  begun.history_entry = peers.history.add(binding, summary, cache.nodes().time());
  peers.reporter.drop_condition(uid);
  if (binding.needs_nomination())
    peers.reporter.report_nomination(cache.pending(uid), binding.node);

  peers.shards.before_assume(binding.node);
  cache.assume(uid, binding.node, binding.reservations());
  peers.shards.after_assume(binding.node);
  for (const auto& each : binding.holds)
    cache.assume_objects(uid, each.amendments);

  if (!policy.overlaps_pods && !binding.holds.empty() && binding.waits.empty())
    peers.bindings.hold_others_back(uid);
  peers.bindings.start(std::move(begun));
}

} // namespace usher::actors
