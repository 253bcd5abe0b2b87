#pragma once

#include "usher/explain/cluster/cluster_input.hpp"

/// Finding nodes by name or label, and adding more of a pool.
namespace usher::explain {

/// `which` is a node's name, or `KEY=VALUE,…` for those with all these labels. Throws an input_error if there
/// is none.
std::vector<model::node_ptr> nodes_named(const std::string& which, std::span<const model::node_ptr> nodes);

/// Null if it has none.
const std::string* zone_of(const model::node& node);
/// The first of the usual labels for a pool that some node has. Empty if none has one.
std::string usual_pool_label(std::span<const model::node_ptr> nodes);

/// What new nodes are copies of.
struct node_model {
  std::string text;                   ///< Such as `n7`, or `pool=web`.
  std::vector<model::node_ptr> nodes; ///< They take turns, so that a pool grows in each of its zones.
  /// Set if those are not of the cluster: their CSINodes and devices.
  std::optional<std::vector<model::object_ptr>> belongings;

  /// One of each zone among `nodes_named`.
  static node_model like(const std::string& which, std::span<const model::node_ptr> nodes);
  /// One for each value of the label. With no label, one for each size of node.
  static std::vector<node_model> of_each_pool(const std::string& label,
                                              std::span<const model::node_ptr> nodes);
};

/// A copy of a node of the cluster starts with copies of its static pods and its DaemonSets' pods. Any other
/// gets a pending pod of each DaemonSet that selects it.
void add_nodes(const node_model& original, std::size_t count, model::cluster_input& cluster);

} // namespace usher::explain
