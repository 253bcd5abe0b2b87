#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::plugins {

/// Brings the local objects in a table of the whole cluster up to date, and returns the changes that it has
/// applied. It works only on the nodes that are concerned, and costs nothing in a cluster without volumes,
/// devices or MeasuredLoad.
std::vector<local_objects_change> update_local_objects(node_table& cluster);

} // namespace usher::plugins
