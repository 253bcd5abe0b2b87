#pragma once

#include "usher/scheduling/gangs/gang_room.hpp"

namespace usher::scheduling {

/// Each member with a node.
using packing = std::vector<std::pair<model::pod_ptr, const plugins::node_info*>>;

/// Searches for a way to put all members of the roles on these nodes, given what `room_on` says that each
/// has. It fills one node after another, in this order, each with a mix of roles that leaves no room for one
/// more member.
///
/// It finds a way if there is one, unless it runs out of `steps` first, which it counts down. The result is
/// then empty.
packing pack_members(const gang_room& room, std::span<const plugins::node_info* const> nodes,
                     const std::function<load(const plugins::node_info&)>& room_on, std::int64_t& steps);

/// For one turn of a gang. They take some tens of milliseconds.
inline constexpr std::int64_t packing_steps = 1'000'000;

} // namespace usher::scheduling
