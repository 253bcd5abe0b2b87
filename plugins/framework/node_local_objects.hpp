#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

/// The storage, the devices and the measured load of one node. The coordinator works them out from the
/// objects of the whole cluster (see plugins/indexes/node_local/), and only the node's own shard is sent
/// them. What only a few nodes can reach is *local*, and the rest travels with the pod.
namespace usher::plugins {

struct mounted_volume {
  model::pod_uid pod;
  model::volume_id volume;
  bool operator==(const mounted_volume&) const = default;
};

struct node_storage {
  model::object_ptr drivers; ///< The CSINode, if there is one.
  /// These two have only what counts towards a limit there.
  std::vector<mounted_volume> mounts; ///< Of its pods and its nominees.
  std::vector<model::volume_id> attachments;
  /// These two have only what is local, and may be within its reach.
  std::vector<model::object_ptr> free_volumes; ///< In the order of `is_smaller_volume`.
  std::vector<model::object_ptr> capacities;   ///< By name.
  bool operator==(const node_storage&) const = default;
};

/// The ResourceSlices of one driver and pool name, of every generation.
struct device_pool {
  std::vector<model::object_ptr> slices;       ///< By name. There is at least one.
  std::vector<model::allocated_device> in_use; ///< With what is held, and without admin access. By device.
  bool repeats_a_name = false;                 ///< If not, there is no need to look among fewer slices.
};

using pool_ptr = std::shared_ptr<const device_pool>;

/// In millicores and bytes.
struct cpu_and_memory {
  std::int64_t cpu = 0;
  std::int64_t memory = 0;

  cpu_and_memory& operator+=(cpu_and_memory more) { return *this = {cpu + more.cpu, memory + more.memory}; }
  cpu_and_memory& operator-=(cpu_and_memory less) { return *this = {cpu - less.cpu, memory - less.memory}; }
  bool operator==(const cpu_and_memory&) const = default;
};

struct node_local_objects {
  /// A node's load is `offset` plus what MeasuredLoad has reserved for each of its pods. So placing a pod
  /// does not change this.
  struct load_base {
    cpu_and_memory offset;
    bool is_measured = false;
    bool is_limited = false; ///< Some node is measured. With none, `maxUtilization` holds no pod back.
    bool operator==(const load_base&) const = default;
  };

  std::shared_ptr<const node_storage> storage;
  std::vector<pool_ptr> pools; ///< Those that are local, and that it may reach. By driver and name.
  load_base load;
};

using local_objects_ptr = std::shared_ptr<const node_local_objects>;

} // namespace usher::plugins
