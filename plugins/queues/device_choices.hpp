#pragma once

#include "usher/plugins/indexes/refused_choices.hpp"
#include "usher/plugins/queues/queue_ledger.hpp"

namespace usher::plugins {

/// Which entries of `firstAvailable` a pending pod may have, so that its queue stays under its ceilings
/// whichever of those it gets.
struct device_choices {
  /// The pod's request with the first allowed choice of each. Where none is allowed, it has the first of all
  /// and so is over a ceiling.
  amounts request;
  refused_choices::list refused;
  std::vector<amounts> awaited; ///< The pod's request with each of those.
};

/// `request` has the first choices. The member has claims, and its job a queue.
device_choices choose_under_ceilings(const job_member& member, amounts request, const amounts& own_nomination,
                                     queue_ledger& ledger, const node_table& cluster);

} // namespace usher::plugins
