#include "usher/plugins/indexes/node_local/update_local_objects.hpp"

#include "usher/plugins/indexes/load/node_loads.hpp"
#include "usher/plugins/indexes/node_local/device_index.hpp"
#include "usher/plugins/indexes/node_local/storage_index.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

/// Null until the cluster has had an object of one of these kinds.
template <class Index>
Index* index_for(const node_table& cluster, std::initializer_list<model::resource> kinds) {
  const bool is_needed =
    std::ranges::any_of(kinds, [&](auto kind) { return !cluster.objects_of(kind).empty(); });
  return is_needed ? &cluster.index<Index>() : cluster.index_if_built<Index>();
}

} // namespace

std::vector<local_objects_change> update_local_objects(node_table& cluster) {
  using enum model::resource;
  std::vector<local_objects_change> changes;
  const auto replace = [&](row_id row, auto part, auto value) {
    const auto& node = cluster.rows()[row];
    auto next = node.local_objects ? *node.local_objects : node_local_objects{};
    next.*part = std::move(value);
    cluster.apply(changes.emplace_back(
      local_objects_change{node.node->name, std::make_shared<const node_local_objects>(std::move(next))}));
  };
  if (auto* storage = index_for<storage_index>(cluster, {csi_nodes, volumes, storage_capacities}))
    for (auto& [row, value] : storage->take_changes(cluster))
      replace(row, &node_local_objects::storage, std::move(value));
  if (auto* devices = index_for<device_index>(cluster, {resource_slices}))
    for (auto& [row, value] : devices->take_changes(cluster))
      replace(row, &node_local_objects::pools, std::move(value));
  if (auto* loads = cluster.index_if_built<node_loads>()) {
    for (const auto& [row, load, fell] : loads->take_changes(cluster)) {
      replace(row, &node_local_objects::load, load);
      changes.back().load_fell = fell;
    }
  }
  return changes;
}

} // namespace usher::plugins
