#pragma once

#include "usher/model/decode.hpp"

#include <functional>

namespace usher::model {

/// A new pod, with the claims that are made for it and the volumes of those.
struct replica {
  pod_ptr pod;
  std::vector<object_ptr> objects;
};

struct pod_origin {
  enum class owner : std::uint8_t { nobody, controller, daemon_set, kubelet };

  owner kept_by = owner::nobody;
  bool is_applied = false; ///< It is part of a change to the cluster, or has been made for a workload.
};

/// A Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet or Job.
struct workload_manifest {
  std::string kind;
  std::string namespace_name;
  std::string name;
  label_selector selector;
  std::vector<pod_ptr> made; ///< The pods that it has got here.
  std::size_t replaced = 0;  ///< How many of its pods have gone for them, or to scale it down.
  /// Gives a further replica for each number. Null for a DaemonSet.
  std::function<replica(std::size_t number)> one_more;

  std::string text() const { return kind + ' ' + namespace_name + '/' + name; }
};

/// A cluster as files describe it, in the order in which they do.
struct manifests {
  std::vector<node_ptr> nodes;
  std::vector<pod_ptr> pods;
  std::vector<object_ptr> objects; ///< With a Namespace for each pod, even if the files have none.
  /// What would matter to a real cluster and is not applied here, and fields that seem to be misspelt.
  std::vector<std::string> caveats;
  std::vector<pod_origin> origins; ///< One for each pod.
  std::vector<workload_manifest> workloads;
};

/// Reads JSON or YAML files and folders, of Lists and single objects. Lists are read item by item, and may be
/// of any length. What is written by hand gets the API server's defaults, and its workloads get their pods.
/// Kinds that scheduling does not read are passed over. An input_error names the file, the object and the
/// line.
manifests read_manifests(std::span<const std::string> paths, decode_options options);

} // namespace usher::model
