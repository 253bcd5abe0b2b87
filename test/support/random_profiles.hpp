#pragma once

#include "usher/test/support/dice.hpp"
#include "usher/test/support/profiles.hpp"

namespace usher::test {

/// The default plugins with random args and weights, and some outside ones that use what those do not:
/// surveys, normalising by all scores, choices, searches, errors and rules with no signature.
plugins::profiles_ptr random_profile(dice& roll);

/// PodTopologySpread's args.
const char* random_spread_defaults(dice& roll);

/// It has MeasuredLoad, Fragmentation or both, and devices that can be shared.
plugins::profiles_ptr random_placing_profile(dice& roll);

} // namespace usher::test
