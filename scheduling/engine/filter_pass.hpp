#pragma once

#include "usher/scheduling/engine/shard_protocol.hpp"
#include "usher/scheduling/engine/shard_state.hpp"

namespace usher::scheduling {

/// Runs the filters, and marks in `shard` which rows are feasible. Sets the answer's count, error and
/// diagnosis.
void run_filters(shard_state& shard, const plugins::profile& profile, const question& asked, answer& reply);

} // namespace usher::scheduling
