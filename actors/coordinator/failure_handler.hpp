#pragma once

#include "usher/actors/coordinator/preemption_tracker.hpp"

namespace usher::actors {

struct failed_attempt {
  model::pod_uid pod;
  plugins::failure why;
  plugins::plugin_states notes; ///< From PreFilter, for the queueing hints.
  /// The number of the last change that the attempt saw. Without it, that is the cache's latest.
  std::optional<std::uint64_t> judged_at;
  bool was_assumed = false; ///< It has failed in the binding cycle.
};

/// kube-scheduler's `handleSchedulingFailure`: nominates the pod, reports why it has no node, evicts its
/// victims, and requeues it.
class failure_handler {
public:
  failure_handler(clients& peers, pod_group_cache& groups, preemption_tracker& preemption)
    : peers_(peers), groups_(groups), preemption_(preemption) {}

  void handle(failed_attempt failed);

private:
  clients& peers_;
  pod_group_cache& groups_;
  preemption_tracker& preemption_;
};

} // namespace usher::actors
