#pragma once

#include "usher/scheduling/cycle/cache_snapshot.hpp"
#include "usher/scheduling/moves/plan.hpp"

/// Between the coordinator and a planner, which lives for one order. There is one at a time.
///
/// The cluster goes on changing meanwhile, so a plan is only a proposal: the coordinator proves each move
/// again before it evicts.
namespace usher::messages {

struct plan_order {
  scheduling::cache_snapshot cluster;
  model::timestamp time;
  plugins::rebalancing_settings settings;
  scheduling::plan_limits limits;
};

struct plan_made {
  scheduling::plan plan;
  std::string problem; ///< Why there is none.
};

} // namespace usher::messages
