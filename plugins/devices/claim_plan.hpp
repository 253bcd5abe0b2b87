#pragma once

#include "usher/plugins/devices/allocator.hpp"
#include "usher/plugins/fittings/device_index.hpp"

namespace usher::plugins {

/// The search recurses for each device, so their number needs a limit.
inline constexpr std::size_t max_claims_to_allocate = 128;

/// All that a shard needs, besides the fittings of its nodes, to judge a pod's ResourceClaims.
struct claim_plan {
  std::vector<model::object_ptr> allocated;
  device_order order;
  std::shared_ptr<const shared_pools> shared;
  device_features enabled;
  std::int64_t allowance_nanoseconds = 0;
  std::uint64_t attempt = 0; ///< It tells one plan from the next.

  bool empty() const { return allocated.empty() && order.claims.empty(); }
};

/// Whether every claim of the pod exists, and is its to use.
verdict check_claims(const model::pod& pod, const object_table& objects);

/// Fills the rest of a plan that has its settings, or says why the pod can go nowhere yet.
verdict plan_claims(const model::pod& pod, const node_table& cluster, claim_plan& plan);

} // namespace usher::plugins
