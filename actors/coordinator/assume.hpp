#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"

namespace usher::actors {

/// Counts the pod as on the node that Reserve and Permit have passed. The caller publishes the changes.
void assume_pod(clients& peers, const plugins::binding& chosen);

/// For a pod that is assumed: does the same for its volumes and its devices, and starts its binding cycle. It
/// sets the `history_entry` of `begun` itself.
void start_binding(clients& peers, binding_tracker::record&& begun,
                   const scheduling::decision_summary& summary, run_policy policy);

} // namespace usher::actors
