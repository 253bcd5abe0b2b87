#pragma once

#include "usher/explain/causes/explanation.hpp"

namespace usher::explain {

/// The nodes to try a new one like, for the pod of the explanation. It has one of each shape that the pod
/// would select, tolerate and have room on, in the order of the causes. A shape is a node's size, lasting
/// labels and taints, features, drivers, devices and the pods that come with it. A few further nodes follow,
/// as a plugin may go by something else. Empty for a pod that has a node of its own.
std::vector<std::string> models_for_new_node(const explanation& pending, const plugins::node_table& cluster);

} // namespace usher::explain
