#pragma once

#include "usher/model/pod.hpp"

/// Pods that come and go with one node.
namespace usher::model {

/// Whether the pod's affinity names that node alone, as that of a DaemonSet's pod does.
inline bool is_pinned_to(const pod& candidate, const std::string& node_name) {
  return candidate.spec.affinity.named_nodes() == std::vector{node_name};
}

/// Whether the pod is pinned to the node, or has the name of a static pod there.
inline bool belongs_to(const pod& candidate, const std::string& node_name) {
  return is_pinned_to(candidate, node_name) ||
         (!candidate.spec.controller && candidate.name.ends_with('-' + node_name));
}

} // namespace usher::model
