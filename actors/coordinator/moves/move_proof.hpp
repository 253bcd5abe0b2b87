#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/scheduling/moves/plan.hpp"

namespace usher::actors {

/// Why a planned move would be wrong on the cluster as it is now. Empty if the pod may still be moved, its
/// replacement passes a whole decision on the target, no rule is harmed, and the move still serves its goal.
///
/// It leaves the cache as it was. Not while a cycle freezes that.
std::string objection_to(const scheduling::planned_move& move, const plugins::rebalancing_settings& settings,
                         clients& peers);

} // namespace usher::actors
