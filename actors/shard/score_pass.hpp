#pragma once

#include "usher/actors/shard/workbench.hpp"
#include "usher/messages/shard.hpp"

namespace usher::actors {

/// Scores the rows that `run_filters` left feasible, of which there is at least one. Sets the answer's
/// candidates, bases and score error.
void run_scores(workbench& bench, const plugins::profile& rules, const messages::question& asked,
                messages::answer& reply);

} // namespace usher::actors
