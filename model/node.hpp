#pragma once

#include "usher/model/extras.hpp"
#include "usher/model/labels.hpp"
#include "usher/model/resource_list.hpp"
#include "usher/model/taint.hpp"

#include <memory>

namespace usher::model {

struct cached_image {
  std::string name;
  std::int64_t bytes = 0;
  bool operator==(const cached_image&) const = default;
};

/// The conditions that are reported as bad.
struct node_conditions {
  bool not_ready = false;
  bool network_unavailable = false;
  bool memory_pressure = false;
  bool disk_pressure = false;
  bool pid_pressure = false;
  bool operator==(const node_conditions&) const = default;
};

/// What scheduling reads of a Node. A heartbeat changes none of it but `whole`.
struct node {
  std::string name;
  label_set labels;
  bool unschedulable = false;
  node_conditions conditions;
  std::vector<taint> taints;
  resource_list allocatable;
  std::vector<cached_image> images; ///< One entry for each name of an image, sorted by name.
  label_set annotations;            ///< Those among the `extras`.
  whole_object whole;
  std::vector<std::string> declared_features; ///< Sorted.

  bool operator==(const node&) const = default;
};

using node_ptr = std::shared_ptr<const node>;

} // namespace usher::model
