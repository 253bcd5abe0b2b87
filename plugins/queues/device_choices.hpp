#pragma once

#include "usher/plugins/indexes/refused_choices.hpp"
#include "usher/plugins/queues/queue_ledger.hpp"

namespace usher::plugins {

/// Which entries of `firstAvailable` a pending pod may have, so that its queue stays under its ceilings
/// whichever of those it gets. A pod that has evicted others also keeps to its queue's share if it can, or
/// they could take the room back.
struct device_choices {
  /// The pod's request with the allowed choices that are within the share, and so may be reclaimed for.
  /// Failing those it has the first allowed one, or else the first of all, and is then over a ceiling.
  amounts request;
  refused_choices::list refused;
  std::vector<amounts> awaited; ///< The pod's request with each choice that a ceiling refuses.
};

/// `request` has all choices. The member has claims, and its job a queue.
device_choices choose_devices(const model::pod& pod, const job_member& member, amounts request,
                              const amounts& own_nomination, queue_ledger& ledger, const node_table& cluster);

} // namespace usher::plugins
