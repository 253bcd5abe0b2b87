#include "usher/plugins/indexes/node_local/device_index.hpp"

#include "usher/plugins/indexes/node_local/sets_by_key.hpp"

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

/// None unless every slice is local.
std::set<std::string> pins_of(std::span<const model::resource_slice* const> slices,
                              const rare_labels& labels) {
  std::set<std::string> all;
  for (const auto* slice : slices) {
    if (!slice->reach)
      return {};
    const auto& [node, nodes] = *slice->reach;
    const auto pins = node.empty() ? labels.pins_of(nodes) : std::vector{rare_labels::name_pin(node)};
    if (!pins)
      return {};
    all.insert(pins->begin(), pins->end());
  }
  return all;
}

shared_pools filed(std::vector<pool_ptr> pools, std::uint64_t edition) {
  reach_index index;
  for (std::uint32_t position = 0; position < pools.size(); ++position) {
    for (const auto& each : pools[position]->slices) {
      const auto& reach = each->as<model::resource_slice>().reach;
      index.add(position, reach && reach->node.empty() ? reach->nodes : model::node_selector{});
    }
  }
  index.sort();
  return {std::move(pools), edition, std::move(index)};
}

} // namespace

std::vector<pool_ptr> shared_pools::near(const model::node& node) const {
  std::vector<pool_ptr> found;
  for (const auto position : by_reach.near(node))
    found.push_back(pools[position]);
  return found;
}

std::vector<device_index::row_pools> device_index::take_changes(const node_table& cluster) {
  bool has_shared_news = false;
  for (const auto& name : std::exchange(stale_pools_, {}))
    has_shared_news |= publish(name);
  if (has_shared_news)
    shared_ = std::make_shared<const shared_pools>(filed(values_of(shared_by_name_), shared_->edition + 1));

  std::vector<row_pools> changes;
  for (const auto row : std::exchange(stale_rows_, {})) {
    const auto& node = cluster.rows()[row];
    if (!node.node)
      continue;
    std::map<pool_name, pool_ptr> pools;
    for (const auto& pin : labels_.pins_of(*node.node))
      pools.insert(set_at(by_pin_, pin).begin(), set_at(by_pin_, pin).end());
    if (!pools.empty() || (node.local_objects && !node.local_objects->pools.empty()))
      changes.emplace_back(row, values_of(pools));
  }
  return changes;
}

bool device_index::publish(const pool_name& name) {
  auto& record = pools_.at(name);
  const bool was_shared = shared_by_name_.erase(name) > 0;
  for (const auto& pin : std::exchange(record.pins, {})) {
    if (auto& pinned = by_pin_.at(pin); pinned.erase(name) > 0 && pinned.empty())
      by_pin_.erase(pin);
    mark_stale(pin);
  }
  if (record.slices.empty()) {
    if (record.in_use.empty())
      pools_.erase(name);
    return was_shared;
  }

  std::vector<const model::resource_slice*> slices;
  slices.reserve(record.slices.size());
  for (const auto& [slice_name, slice] : record.slices)
    slices.push_back(&slice->as<model::resource_slice>());
  if (!record.repeats_a_name)
    record.repeats_a_name = !repeated_name(slices).empty();
  const auto pool = std::make_shared<const device_pool>(
    device_pool{values_of(record.slices), values_of(record.in_use), *record.repeats_a_name});
  record.pins = pins_of(slices, labels_);
  for (const auto& pin : record.pins) {
    by_pin_[pin][name] = pool;
    mark_stale(pin);
  }
  if (record.pins.empty())
    shared_by_name_[name] = pool;
  return was_shared || record.pins.empty();
}

void device_index::mark_stale(const std::string& pin) {
  stale_rows_.insert(labels_.rows_with(pin).begin(), labels_.rows_with(pin).end());
}

void device_index::node_changed(const node_info& row, const model::node* before) {
  if (before != nullptr && row.node && before->labels == row.node->labels)
    return;
  for (const auto& label : labels_.node_changed(row, before)) {
    for (const auto& [name, pool] : set_at(by_pin_, label))
      stale_pools_.insert(name);
    mark_stale(label);
    labels_.make_common(label);
  }
  stale_rows_.insert(row.row);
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
    auto& record = pools_[*stale_pools_.emplace(slice->driver, slice->pool).first];
    record.repeats_a_name.reset();
    if (is_added)
      record.slices[object->key.name] = object;
    else
      record.slices.erase(object->key.name);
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
