#pragma once

#include "usher/model/node.hpp"
#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

/// What a new node of the same group would bring.
namespace usher::explain {

/// Ready and not cordoned, with no images yet, and with only the lasting taints and labels.
model::node_ptr new_node_like(const model::node& original, const std::string& name);

/// The new node's own CSINode or ResourceSlice. Null for an object that is not the original's.
model::object_ptr copy_for_node(const model::object& source, const std::string& original,
                                const std::string& name);

/// As a DaemonSet's controller does.
void pin_to(model::pod& daemon, const std::string& node);

/// The same pod for the new node. It is on that if it was on its own.
model::pod copy_for_node(const model::pod& source, const std::string& name);

/// The pod that its controller would make in its place.
model::pod as_pending(model::pod bound);

} // namespace usher::explain
