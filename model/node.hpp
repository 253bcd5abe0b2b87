#pragma once

#include "usher/model/labels.hpp"
#include "usher/model/resources.hpp"
#include "usher/model/taint.hpp"

#include <memory>

namespace usher::model {

struct cached_image {
  std::string name;
  std::int64_t bytes = 0;
  bool operator==(const cached_image&) const = default;
};

/// What scheduling reads of a Node. A heartbeat changes none of it.
struct node {
  std::string name;
  label_set labels;
  bool unschedulable = false;
  std::vector<taint> taints;
  resources allocatable;
  std::vector<cached_image> images; ///< One entry for each name of an image, sorted by name.

  bool operator==(const node&) const = default;
};

using node_ptr = std::shared_ptr<const node>;

} // namespace usher::model
