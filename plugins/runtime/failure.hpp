#pragma once

#include "usher/plugins/runtime/outcome.hpp"

namespace usher::plugins {

/// An attempt that placed nothing, as the queue and the user learn of it.
struct failure {
  bool is_error = false;
  std::string message; ///< For the FailedScheduling Event and the PodScheduled condition.
  unschedulable_plugins rejected_by;
  std::optional<std::string> nominated_node; ///< Empty clears the pod's nomination, and absent keeps it.
  plugins::effects effects;
  std::vector<model::pod_ptr> victims;     ///< To be evicted from `nominated_node`.
  std::vector<eviction_plan> alternatives; ///< If the query has asked for `eviction_plans`.
  /// Of the PostFilter plugins before the one that has found victims.
  std::vector<std::string> earlier_reasons;

  static failure error(std::string message) {
    return {.is_error = true, .message = std::move(message), .nominated_node = ""};
  }
};

/// Runs PostFilter, and words the result as kube-scheduler does.
failure conclude_unschedulable(const profile& profile, const attempt& attempt, const node_table& cluster,
                               const diagnosis& why, stopwatch& timer = stopwatch::none());

/// The failure for a verdict that `plugin` gave after a node was chosen.
failure conclude_rejected(const profile& profile, std::string_view point, plugin_id plugin,
                          const verdict& answer);

} // namespace usher::plugins
