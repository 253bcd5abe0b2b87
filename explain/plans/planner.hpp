#pragma once

#include "usher/plugins/runtime/profile.hpp"
#include "usher/scheduling/cycle/transaction.hpp"
#include "usher/scheduling/moves/plan.hpp"

#include <stop_token>

namespace usher::explain {

struct plan_request {
  plugins::profiles_ptr profiles;
  plugins::rebalancing_settings settings;
  std::vector<model::pod_ptr> pending;
  std::vector<model::pod_ptr> wanted;          ///< Pods that do not exist, for which `defragment` makes room.
  std::optional<scheduling::plan_limits> live; ///< Set for a running scheduler.
  std::stop_token stop;
};

/// Thrown once `plan_request::stop` is.
struct plan_abandoned : std::exception {};

/// Finds moves for the goals, and leaves the transaction with them made. The pending pods that fit keep some
/// room. Each move has passed a whole decision at its turn, and harms no hard rule.
///
/// It pursues the goals in rounds, until one finds nothing to do, and so a second plan would not either. A
/// round may move a pod again. Then its moves are joined into one, and the whole plan is proved afresh.
scheduling::plan make_plan(scheduling::transaction& cluster, const plan_request& request);

} // namespace usher::explain
