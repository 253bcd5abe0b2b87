#pragma once

#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"

namespace usher::plugins {

/// Whether the attempt's pod fits one node, and if not, why and by which plugins. This is the definition: the
/// plain loop, the check of an assumed pod, shadow mode and `explain` call it, and the engine is tested
/// against it.
///
/// A node is rejected if PreFilter has refused the pod, if PreFilter has named other nodes, or by a filter.
/// If the pod is on the node already, `own` is its entry in `node.pods`, which is left out.
full_rejection filter_on_node(const profile& profile, const attempt& attempt, const node_table& cluster,
                              const node_info& node, const placed_pod* own = nullptr);

} // namespace usher::plugins
