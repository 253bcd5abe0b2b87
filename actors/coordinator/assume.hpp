#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"

namespace usher::actors {

/// Counts the pod, its volumes and its devices as on the node that Reserve and Permit have passed, and starts
/// its binding cycle. It sets the `judged_at` and the `history_entry` of `begun` itself. The caller publishes
/// the changes.
void assume_and_bind(clients& peers, binding_tracker::record&& begun,
                     const scheduling::decision_summary& summary, run_policy policy);

} // namespace usher::actors
