#pragma once

#include "usher/scheduling/gangs/gang_room.hpp"

/// A group's `minResources`: the room that it has to be sure of before it starts.
namespace usher::scheduling {

/// What they exceed its members on nodes by. It is nothing once a member has succeeded, as the rest need
/// less.
load unused_min_resources(const plugins::gang& who, const gang_room& room);

/// What is free on a node that is not cordoned. With `rules`, the room of the pods that those let go counts
/// too.
load room_for_min_resources(const plugins::node_info& node, const gang_room& room,
                            const plugins::eviction_rules* rules);

/// Empty if the domain's nodes have that much between them. Otherwise it says what is missing.
std::string resource_gap(const plugins::gang& who, const gang_room& room, const plugins::domain& where,
                         const plugins::eviction_rules* rules);

} // namespace usher::scheduling
