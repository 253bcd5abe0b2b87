#pragma once

#include "usher/scheduling/reservations/reservation_plan.hpp"

/// Where to keep room for a gang that does not fit yet.
namespace usher::scheduling {

/// False if no domain would take the gang's minimum and its `minResources` once every pod has ended that ever
/// does. It is quick, and goes only by what `gang_room` does.
bool may_ever_fit(const gang_setting& setting, std::span<const plugins::domain> domains,
                  const plugins::node_table& cluster);

/// Chooses as few nodes as hold the minimum. Among those it takes nodes that are free now, then those that
/// are kept for the gang already, and then those that come free the soonest. Nothing if the gang could never
/// fit.
///
/// Each member passes every filter on its node, with the pods gone that may end. For that it makes changes to
/// `scratch`, and takes them back.
std::optional<reservation_plan> plan_for_waiting_gang(const gang_setting& setting,
                                                      std::span<const plugins::domain> domains,
                                                      transaction& scratch);

} // namespace usher::scheduling
