#pragma once

#include "usher/model/platform.hpp"
#include "usher/plugins/framework/node_table.hpp"

/// Which nodes a pod's own spec asks for, however full they are.
namespace usher::explain {

/// By its `nodeSelector` and its required node affinity.
bool selects(const model::pod& pod, const model::node& node);
/// Every taint that keeps pods off, and the cordon if there is one.
bool tolerates(const model::pod& pod, const model::node& node);
/// Only the taints that a new node of its pool would have.
bool tolerates_pool(const model::pod& pod, const model::node& node);

/// The node that its controller has made it for, as a DaemonSet does. Empty for any other pod.
std::string own_node_of(const model::pod& pod);
/// Whether a pod on that node is a static pod or a DaemonSet's.
bool comes_with_node(const model::pod& pod, const std::string& node);

/// The platforms that a pod's image can be taken to run on: those of the nodes that it selects and tolerates,
/// or failing any, of those that it selects, or of those that it tolerates.
class pod_platforms {
public:
  pod_platforms(const model::pod& pod, const plugins::node_table& cluster);

  bool has(const model::node& node) const;

private:
  std::vector<model::platform> known_; ///< Empty allows all.
};

} // namespace usher::explain
