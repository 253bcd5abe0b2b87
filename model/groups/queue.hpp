#pragma once

#include "usher/model/resource_list.hpp"

/// The Queue of scheduling.volcano.sh, among which jobs share a cluster.
namespace usher::model {

/// These two queues exist even if the cluster has no such objects.
inline constexpr std::string_view root_queue = "root";
inline constexpr std::string_view default_queue = "default";

/// By which a pod of no group joins a queue.
inline constexpr std::string_view queue_annotation = "scheduling.volcano.sh/queue-name";
/// With the value `false`, no job of a queue evicts the pod. It may be a label too.
inline constexpr std::string_view preemptable_annotation = "volcano.sh/preemptable";
/// A pod with this `schedulerName` is in some queue, even if it names none.
inline constexpr std::string_view volcano_scheduler = "volcano";
/// Followed by the name of a DeviceClass, it names the devices of that class in a queue's amounts.
inline constexpr std::string_view queue_device_prefix = "deviceclass/";

/// In the units of a `resource_list`, and sorted by name. An amount of zero differs from none.
using named_amounts = std::vector<resource_list::scalar>;

struct queue_terms {
  std::string parent{root_queue}; ///< Empty for the root.
  named_amounts capability;
  named_amounts deserved;
  named_amounts guarantee;
  std::int32_t weight = 1;
  std::int32_t priority = 0;
  bool is_reclaimable = true;
  bool is_open = true;
  std::string unreadable;  ///< Why the Queue could not be decoded. It admits no job then.
  std::string unsupported; ///< A field that usher does not act on. It admits none then either.
  bool operator==(const queue_terms&) const = default;
};

/// The part of a Queue's status that a scheduler writes.
struct queue_status {
  std::string state;
  named_amounts allocated;
  // How many of its PodGroups are in each phase.
  std::int32_t pending = 0;
  std::int32_t inqueue = 0;
  std::int32_t running = 0;
  std::int32_t unknown = 0;
  std::int32_t completed = 0;
  bool operator==(const queue_status&) const = default;
};

struct queue {
  queue_terms terms;
  queue_status status;
  bool operator==(const queue&) const = default;
};

/// Only a PodGroup's is looked up, as a pod has its priority in its spec.
struct priority_class {
  std::int32_t value = 0;
  bool operator==(const priority_class&) const = default;
};

} // namespace usher::model
