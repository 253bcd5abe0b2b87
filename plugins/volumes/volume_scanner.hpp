#pragma once

#include "usher/plugins/framework/scanner.hpp"
#include "usher/plugins/volumes/volume_plan.hpp"

#include <functional>

namespace usher::plugins {

/// Asks `judge` once for all the nodes that a plan cannot tell apart, such as those of one rack: they have no
/// storage of their own, and agree in each label that the plan reads. `range` covers all that it may answer.
///
/// Null if no claim has shared volumes or capacities to choose from, or if more than labels can matter.
scanner_ptr scan_by_labels(const volume_plan& plan, const node_table& nodes, score_range range,
                           std::function<points(const node_info&)> judge);

} // namespace usher::plugins
