#include "usher/plugins/fittings/refit.hpp"

#include "usher/plugins/fittings/device_index.hpp"
#include "usher/plugins/fittings/storage_index.hpp"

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

std::vector<fittings_change> refit(node_table& cluster) {
  using enum model::resource;
  std::vector<fittings_change> changes;
  const auto replace = [&](row_id row, auto part, auto value) {
    const auto& node = cluster.rows()[row];
    auto next = node.fittings ? *node.fittings : fittings{};
    next.*part = std::move(value);
    cluster.apply(changes.emplace_back(
      fittings_change{node.node->name, std::make_shared<const fittings>(std::move(next))}));
  };
  if (auto* storage = index_for<storage_index>(cluster, {csi_nodes, volumes, storage_capacities}))
    for (auto& [row, value] : storage->take_changes(cluster))
      replace(row, &fittings::storage, std::move(value));
  if (auto* devices = index_for<device_index>(cluster, {resource_slices}))
    for (auto& [row, value] : devices->take_changes(cluster))
      replace(row, &fittings::pools, std::move(value));
  return changes;
}

} // namespace usher::plugins
