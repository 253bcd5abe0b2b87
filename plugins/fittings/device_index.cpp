#include "usher/plugins/fittings/device_index.hpp"

#include "usher/plugins/fittings/sets_by_key.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

template <class Map>
std::vector<typename Map::mapped_type> values_of(const Map& entries) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(entries.size());
  for (const auto& [key, value] : entries)
    values.push_back(value);
  return values;
}

std::span<const model::allocated_device> devices_of(const model::object_ptr& any) {
  const auto* claim = content_of<model::resource_claim>(any);
  return claim != nullptr && claim->allocation ? claim->allocation->devices
                                               : std::span<const model::allocated_device>{};
}

/// None unless every slice names one.
std::set<std::string> nodes_of(const device_pool& pool) {
  std::set<std::string> nodes;
  for (const auto& each : pool.slices) {
    const auto& reach = each->as<model::resource_slice>().reach;
    if (!reach || reach->node.empty())
      return {};
    nodes.insert(reach->node);
  }
  return nodes;
}

} // namespace

std::vector<device_index::row_pools> device_index::take_changes(const node_table& cluster) {
  bool has_shared_news = false;
  for (const auto& name : std::exchange(stale_pools_, {}))
    has_shared_news |= publish(name);
  if (has_shared_news)
    shared_ =
      std::make_shared<const shared_pools>(shared_pools{values_of(shared_by_name_), shared_->edition + 1});

  std::vector<row_pools> changes;
  for (const auto& name : std::exchange(stale_nodes_, {}))
    if (const auto* node = cluster.find(name))
      changes.emplace_back(node->row, values_of(set_at(by_node_, name)));
  return changes;
}

bool device_index::publish(const pool_name& name) {
  auto& record = pools_.at(name);
  const bool was_shared = shared_by_name_.erase(name) > 0;
  for (const auto& node : std::exchange(record.nodes, {})) {
    if (auto& own = by_node_.at(node); own.erase(name) > 0 && own.empty())
      by_node_.erase(node);
    stale_nodes_.insert(node);
  }
  if (record.slices.empty()) {
    if (record.in_use.empty())
      pools_.erase(name);
    return was_shared;
  }

  const auto pool =
    std::make_shared<const device_pool>(device_pool{values_of(record.slices), values_of(record.in_use)});
  record.nodes = nodes_of(*pool);
  for (const auto& node : record.nodes) {
    by_node_[node][name] = pool;
    stale_nodes_.insert(node);
  }
  if (record.nodes.empty())
    shared_by_name_[name] = pool;
  return was_shared || record.nodes.empty();
}

void device_index::node_changed(const node_info& row, const model::node* before) {
  if (before == nullptr && row.node && by_node_.contains(row.node->name))
    stale_nodes_.insert(row.node->name);
}

void device_index::object_changed(const object_change& what) {
  if (what.key().kind == model::resource::resource_slices) {
    note_slice(what.before, false);
    note_slice(what.after, true);
  } else if (!std::ranges::equal(devices_of(what.before), devices_of(what.after))) {
    note_devices(devices_of(what.before), false);
    note_devices(devices_of(what.after), true);
  }
}

void device_index::note_slice(const model::object_ptr& object, bool is_added) {
  if (const auto* slice = content_of<model::resource_slice>(object)) {
    auto& slices = pools_[*stale_pools_.emplace(slice->driver, slice->pool).first].slices;
    if (is_added)
      slices[object->key.name] = object;
    else
      slices.erase(object->key.name);
  }
}

void device_index::note_devices(std::span<const model::allocated_device> devices, bool are_added) {
  for (const auto& each : devices) {
    if (each.is_admin)
      continue;
    auto& in_use = pools_[*stale_pools_.emplace(each.driver, each.pool).first].in_use;
    if (are_added) {
      in_use.emplace(each.device, each);
    } else {
      const auto [first, last] = in_use.equal_range(each.device);
      in_use.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == each; }));
    }
  }
}

} // namespace usher::plugins
