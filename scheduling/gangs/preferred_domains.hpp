#pragma once

#include "usher/scheduling/gangs/gang_room.hpp"

namespace usher::scheduling {

/// A part of one of a gang's domains.
struct preferred_domain {
  plugins::domain where;
  std::vector<std::size_t> spread; ///< How many values of each preferred key it has, from the outermost.
};

/// The group's `preferred_keys`. Without any, a gang that has a topology key prefers few racks, if the nodes
/// of its first domain have a label whose name is `rack`, with whatever prefix.
std::vector<std::string> preferred_keys_of(const plugins::gang& who, const plugins::domain& first);

/// The parts of a domain that seem to take the room's largest role with the fewest values of those keys.
/// Values that placed members have count as taken already. Of several that would do for the last members, it
/// is the tightest.
std::vector<preferred_domain> preferred_parts_of(const plugins::domain& whole,
                                                 std::span<const std::string> keys, const gang_room& room,
                                                 const plugins::gang& who);

} // namespace usher::scheduling
