#pragma once

#include "usher/model/node.hpp"
#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"
#include "usher/test/support/dice.hpp"

/// Objects that use every rule. They draw from few values, so that ties and equal signatures are common, and
/// now and then have an amount too large for a double.
namespace usher::test {

model::node_ptr random_node(dice& roll, const std::string& name);

/// The same node under another name, as in a pool.
model::node_ptr twin_of(const model::node& original, const std::string& name);

/// A pending pod. `node_names` is how many nodes there may be, which are called n0, n1 and so on.
model::pod random_pod(dice& roll, const std::string& name, int node_names);

/// The same pod with other labels.
model::pod relabelled(dice& roll, model::pod pod);

/// The same pod with requests that no other is likely to have.
model::pod resized(dice& roll, model::pod pod);

/// A namespace, Service, ReplicaSet, budget or claim. It is often a new version of an earlier one.
model::object_ptr random_object(dice& roll);

} // namespace usher::test
