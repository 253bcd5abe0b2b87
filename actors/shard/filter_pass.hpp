#pragma once

#include "usher/actors/shard/workbench.hpp"
#include "usher/messages/shard.hpp"

namespace usher::actors {

/// Runs the filters, and leaves the feasible rows open. Sets the answer's count, error and diagnosis.
void run_filters(workbench& bench, const plugins::profile& rules, const messages::question& asked,
                 messages::answer& reply);

} // namespace usher::actors
