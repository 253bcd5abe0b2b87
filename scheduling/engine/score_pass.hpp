#pragma once

#include "usher/scheduling/engine/shard_protocol.hpp"
#include "usher/scheduling/engine/shard_state.hpp"

namespace usher::scheduling {

/// Scores the rows that `run_filters` left feasible, of which there is at least one. Sets the answer's
/// candidates, its two `score_basis` values and its score error.
void run_scores(shard_state& shard, const plugins::profile& profile, const question& asked, answer& reply);

} // namespace usher::scheduling
