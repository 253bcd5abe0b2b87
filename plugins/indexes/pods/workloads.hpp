#pragma once

#include "usher/plugins/framework/node_table.hpp"

/// Which pods belong together with a pod. `cluster` is the coordinator's table.
namespace usher::plugins {

/// In no particular order.
std::vector<const model::object*> services_of(const model::pod& pod, const node_table& cluster);

/// What all of the pod's Services ask for. Empty if it has none.
model::label_selector service_selector(const model::pod& pod, const node_table& cluster);
/// The same with what its controller asks for.
model::label_selector workload_selector(const model::pod& pod, const node_table& cluster);

} // namespace usher::plugins
