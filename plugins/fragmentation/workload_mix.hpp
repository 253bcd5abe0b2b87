#pragma once

#include "usher/model/devices/devices.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_table.hpp"

/// What Fragmentation expects later pods to ask for. The coordinator works it out, and it travels with each
/// pod.
namespace usher::plugins {

/// Which devices will do for a request: the units of an extended resource, those of DRA, or both.
struct device_kind {
  std::uint64_t key = 0;
  std::string resource; ///< Empty for a request in a ResourceClaim.
  bool takes_dra_devices = false;
  std::vector<std::string> selectors; ///< Those of the class and of the request.
};

/// Which nodes a pod may go to.
struct node_rule {
  model::label_set labels;
  model::node_selector affinity;
  model::interned_list<model::toleration> tolerations;

  bool admits(const model::node& node) const;
};

/// The pods that compete for the same devices.
struct demand_group {
  std::uint32_t kind = 0; ///< A position in `workload_mix::kinds`.
  node_rule nodes;
};

/// One request for devices, with the cpu and memory of its pod.
struct demand_shape {
  /// As a `count`: all devices of a node that has several.
  static constexpr std::int32_t whole_node = 0;

  std::uint32_t group = 0; ///< A position in `workload_mix::groups`.
  std::int32_t count = 1;
  std::vector<model::named_amount> capacity; ///< Of each device.
  float cpu = 0;
  float memory = 0;
  float pods = 0; ///< How many have this shape.
};

/// A bit for each position among the kinds, or among the groups.
using mix_members = std::uint64_t;

struct workload_mix {
  static constexpr std::size_t most_groups = 64;
  static constexpr std::size_t most_shapes = 512;
  static constexpr std::size_t most_large_shapes = 32;

  device_features enabled;
  std::vector<device_kind> kinds;
  std::vector<demand_group> groups;
  std::vector<demand_shape> shapes;
  /// The positions of the most common shapes that need several devices on one node.
  std::vector<std::uint32_t> large_shapes;
};

/// How hard it is to meet that demand with what is free. It changes more often than the mix does.
struct scarcity {
  /// By group: its demand for each device that is free to it, where 1 is that of the whole cluster.
  std::vector<float> pressure;
  /// By position in `large_shapes`: 1 if every free device is on a node that the shape fits, and otherwise
  /// more.
  std::vector<float> urgency;
};

/// One way to meet a request of the pod that is being placed.
struct device_ask {
  std::uint64_t kind = 0; ///< Its key.
  std::int32_t count = 1; ///< Or `demand_shape::whole_node`.
  std::vector<model::named_amount> capacity;
  bool is_fallback = false; ///< It is a later entry of the `firstAvailable` that the ask before it is of.
};

/// A value that is encoded once, and that a worker decodes only if it has not seen the digest.
struct edition {
  std::uint64_t digest = 0;
  state value;

  template <class T>
  static edition of(const T& value) {
    auto bytes = model::wire::encode(value);
    const auto digest = model::hash_bytes(bytes);
    return {digest, state::from_bytes(std::move(bytes))};
  }
};

/// Fragmentation's note.
struct packing_note {
  edition mix;    ///< Of a `workload_mix`.
  edition supply; ///< Of a `scarcity`.
  std::vector<device_ask> asks;
};

} // namespace usher::plugins
