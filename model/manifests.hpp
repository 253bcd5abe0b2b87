#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

/// A cluster as files describe it, in the order in which they do.
struct manifests {
  std::vector<node_ptr> nodes;
  std::vector<pod_ptr> pods;
  std::vector<object_ptr> objects; ///< With a Namespace for each pod, even if the files have none.
  /// What would matter to a real cluster and is not applied here: one line for each kind of thing.
  std::vector<std::string> caveats;
};

/// Reads JSON or YAML files of Lists and single objects. JSON lists are read item by item, and may be of any
/// length. As an API server would, it fills in requests from limits, priorities from PriorityClasses and
/// overhead from RuntimeClasses. Kinds that scheduling does not read are passed over. An input_error names
/// file and object.
manifests read_manifests(std::span<const std::string> paths, pod_rules rules);

} // namespace usher::model
