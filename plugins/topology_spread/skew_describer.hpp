#pragma once

#include "usher/plugins/framework/obstacle.hpp"
#include "usher/plugins/topology_spread/constraints.hpp"

namespace usher::plugins {

/// PodTopologySpread's numbers for `explain`. It counts the pods of each hard constraint once, for all nodes.
describer skew_describer(const subject& who, const spread_constraints& constraints);

} // namespace usher::plugins
