#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"
#include "usher/test/support/dice.hpp"

/// Storage and devices for the nodes of random_objects.hpp, of which there may be `node_names`.
namespace usher::test {

/// A volume, class, CSINode, attachment, capacity or slice. It is often a new version of an earlier one.
model::object_ptr random_equipment(dice& roll, int node_names);

/// Gives the pod claims of either kind, and returns them. Some have names that other pods use too.
std::vector<model::object_ptr> add_random_claims(dice& roll, model::pod& pod, int node_names);

/// A slice of devices that can be shared, and a claim for a part of one, which it gives the pod.
model::object_ptr random_shared_devices(dice& roll, int node_names);
model::object_ptr add_random_share(dice& roll, model::pod& pod);

} // namespace usher::test
