#pragma once

#include "usher/scheduling/reservations/reservation_plan.hpp"

namespace usher::scheduling {

/// Keeps what the `minResources` of a gang that has started exceed its members by, or as much of that as its
/// domain has. It takes the nodes that it has had, then those that its members could go to, and the roomiest
/// first. It takes the room of pods that the gang may evict only if what is free is too little. Nothing if
/// the members have come to that much.
std::optional<reservation_plan> plan_min_resources(const gang_setting& setting,
                                                   const plugins::node_table& cluster);

} // namespace usher::scheduling
