#pragma once

#include "usher/plugins/devices/allocator.hpp"
#include "usher/plugins/devices/extended_resources.hpp"
#include "usher/plugins/indexes/node_local/device_index.hpp"

namespace usher::plugins {

/// The search recurses for each device, so their number needs a limit.
inline constexpr std::size_t max_devices_to_allocate = 4096;

/// A pod's extended resources, if a DeviceClass stands behind any.
struct extended_plan {
  std::vector<backed_resource> backed;
  std::vector<std::string> unbacked;
  std::vector<model::extended_request> requests;
  std::string namespace_name;
  model::pod_uid pod;
  std::vector<std::string> leftovers; ///< The claims of earlier attempts. They have to be deleted first.
};

/// All that a shard needs, besides the local objects of its nodes, to judge a pod's ResourceClaims.
struct claim_plan {
  std::vector<model::object_ptr> allocated;
  device_order order;
  std::shared_ptr<const shared_pools> shared;
  device_features enabled;
  std::int64_t timeout_nanoseconds = 0; ///< For the search on one node.
  std::uint64_t attempt = 0;            ///< It tells one plan from the next.
  extended_plan extended;
  std::int64_t binding_limit_nanoseconds = 0;
  std::vector<std::string> unprepared; ///< Those of `allocated` whose drivers have failed or are overdue.
  bool preempts = false;               ///< Whether the devices of would-be victims count as free.
  /// The names of the choices that are skipped or refused in each claim of the `order`. It is empty if there
  /// are none.
  std::vector<std::vector<std::string>> refused;

  /// Whether it may, on some node.
  bool needs_devices() const { return !order.claims.empty() || !extended.backed.empty(); }
  bool empty() const { return allocated.empty() && !needs_devices(); }

  extended_claim_spec extended_claim_on(const model::node& node) const {
    return extended_claim_for(extended.requests, extended.backed, node, enabled.lends_to_init_containers);
  }
  /// What is asked for, in bytes that are equal for the claims of like pods.
  std::string demand() const;
  /// The `order` without the refused choices, followed by the claim for extended resources if the node needs
  /// one.
  device_order order_on(const model::node& node) const;
};

/// Whether every claim of the pod exists, and is its to use.
verdict check_claims(const model::pod& pod, const object_table& objects);

/// Fills the rest of a plan that has its settings, or says why the pod can go nowhere yet.
verdict plan_claims(const model::pod& pod, const node_table& cluster, claim_plan& plan);

} // namespace usher::plugins
