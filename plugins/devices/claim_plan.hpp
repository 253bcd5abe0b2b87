#pragma once

#include "usher/plugins/devices/allocator.hpp"
#include "usher/plugins/fittings/device_index.hpp"

namespace usher::plugins {

/// All that a shard needs, besides the fittings of its nodes, to judge a pod's ResourceClaims.
struct claim_plan {
  std::vector<model::object_ptr> allocated;
  device_order order;
  std::shared_ptr<const shared_pools> shared;
  std::uint64_t attempt = 0; ///< For the search_clock.

  bool empty() const { return allocated.empty() && order.claims.empty(); }
};

/// Whether every claim of the pod exists, and is its to use.
verdict check_claims(const model::pod& pod, const object_table& objects);

/// Fills `plan`, or says why the pod can go nowhere yet.
verdict plan_claims(const model::pod& pod, const node_table& cluster, const device_features& enabled,
                    claim_plan& plan);

} // namespace usher::plugins
