#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

/// A cluster as files describe it, in the order in which they do.
struct manifests {
  std::vector<node_ptr> nodes;
  std::vector<pod_ptr> pods;
  std::vector<object_ptr> objects; ///< With a Namespace for each pod, even if the files have none.
  /// What would matter to a real cluster and is not applied here, and fields that seem to be misspelt.
  std::vector<std::string> caveats;
  /// The pods that a simulation has taken off their nodes, as they were there. Samples of load still have
  /// them.
  std::vector<pod_ptr> departed;
};

/// Reads JSON or YAML files and folders, of Lists and single objects. Lists are read item by item, and may be
/// of any length. What is written by hand gets the API server's defaults, and its workloads get their pods.
/// Kinds that scheduling does not read are passed over. An input_error names the file, the object and the
/// line.
manifests read_manifests(std::span<const std::string> paths, decode_options options);

} // namespace usher::model
