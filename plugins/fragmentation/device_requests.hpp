#pragma once

#include "usher/plugins/fragmentation/workload_mix.hpp"

namespace usher::plugins {

/// A pod's request for an extended resource, or one choice of a request in its claims. It points into the pod
/// and the table.
struct wanted_devices {
  std::string_view resource;
  const model::device_class* of_class = nullptr; ///< Null for a resource that no class stands behind.
  const model::device_demand* demand = nullptr;  ///< Null for a resource.
  std::int32_t count = 1;                        ///< Or `demand_shape::whole_node`.
  bool is_fallback = false;
  bool is_allocated = false; ///< Then this is the choice that was met.

  std::uint64_t kind_key() const;
  device_kind kind() const;
  std::vector<model::named_amount> capacity() const;
};

struct pod_devices {
  std::vector<wanted_devices> wanted;
  std::optional<model::object_key> missing_claim; ///< The first that does not exist yet.
};

/// False for most pods, for which `devices_wanted_by` would find nothing.
bool may_want_devices(const model::pod& pod);

pod_devices devices_wanted_by(const model::pod& pod, const object_table& objects,
                              const device_features& enabled);

} // namespace usher::plugins
