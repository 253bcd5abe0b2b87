#include "usher/actors/coordinator/assume.hpp"

namespace usher::actors {

void assume_pod(clients& peers, const plugins::binding& chosen) {
  peers.shards.before_assume(chosen.node);
  peers.cache.assume(chosen.pod().uid, chosen.node, chosen.reservations());
  peers.shards.after_assume(chosen.node);
}

void start_binding(clients& peers, binding_tracker::record&& begun,
                   const scheduling::decision_summary& summary, run_policy policy) {
  auto& cache = peers.cache;
  const auto& binding = *begun.binding;
  const auto& uid = binding.pod().uid;
  begun.history_entry = peers.history.add(binding, summary, cache.nodes().time());
  peers.reporter.drop_condition(uid);
  if (binding.needs_nomination())
    peers.reporter.report_nomination(cache.pending(uid), binding.node);
  for (const auto& each : binding.holds)
    cache.assume_objects(uid, each.amendments);
  begun.holds_others_back |= !policy.overlaps_pods && !binding.holds.empty() && binding.waits.empty();
  peers.bindings.start(std::move(begun));
}

} // namespace usher::actors
