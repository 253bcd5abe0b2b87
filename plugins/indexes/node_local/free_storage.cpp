#include "usher/plugins/indexes/node_local/free_storage.hpp"

#include "usher/plugins/indexes/node_local/sets_by_key.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using model::persistent_volume;

/// An object that is pinned to two labels of one node is found under both.
template <class Order>
void sort_distinct(std::vector<model::object_ptr>& objects, Order order) {
  if (!std::is_sorted(objects.begin(), objects.end(), order))
    std::sort(objects.begin(), objects.end(), order);
  objects.erase(std::unique(objects.begin(), objects.end()), objects.end());
}

} // namespace

bool is_smaller_volume::operator()(const model::object_ptr& a, const model::object_ptr& b) const {
  return std::tie(a->as<persistent_volume>().bytes, a->key.name) <
         std::tie(b->as<persistent_volume>().bytes, b->key.name);
}

bool is_smaller_volume::operator()(const model::object_ptr& a, std::int64_t bytes) const {
  return a->as<persistent_volume>().bytes < bytes;
}

bool has_earlier_name::operator()(const model::object_ptr& a, const model::object_ptr& b) const {
  return std::tie(a->key.name, a->key.namespace_name) < std::tie(b->key.name, b->key.namespace_name);
}

std::vector<row_id> free_storage::node_changed(const node_info& row, const model::node* before) {
  std::vector<row_id> rows{row.row};
  for (const auto& label : labels_.node_changed(row, before)) {
    std::vector<model::object_ptr> pinned;
    std::ranges::copy(set_at(local_volumes_, label), std::back_inserter(pinned));
    std::ranges::copy(set_at(local_capacities_, label), std::back_inserter(pinned));
    for (const auto& each : pinned)
      std::ranges::copy(remove(each), std::back_inserter(rows));
    labels_.make_common(label);
    for (const auto& each : pinned)
      std::ranges::copy(add(each), std::back_inserter(rows));
  }
  return rows;
}

std::optional<std::vector<std::string>>
free_storage::pins_for(const model::object& object, const model::node_selector& nodes, bool is_added) {
  if (!is_added) {
    auto filed = pins_.extract(object.key);
    return filed ? std::optional{std::move(filed.mapped())} : std::nullopt;
  }
  auto pins = labels_.pins_of(nodes);
  if (pins)
    pins_[object.key] = *pins;
  return pins;
}

std::vector<row_id> free_storage::file(const model::object_ptr& object, bool is_added) {
  const auto file_by_pin = [&](auto& sets, const std::vector<std::string>& pins) {
    std::vector<row_id> rows;
    for (const auto& pin : pins) {
      set_membership(sets, pin, object, is_added);
      std::ranges::copy(labels_.rows_with(pin), std::back_inserter(rows));
    }
    return rows;
  };
  if (const auto* room = content_of<model::storage_capacity>(object)) {
    if (const auto pins = pins_for(*object, room->nodes, is_added))
      return file_by_pin(local_capacities_, *pins);
    set_membership(shared_capacities_, room->storage_class, object, is_added);
  }
  const auto* volume = content_of<persistent_volume>(object);
  if (volume == nullptr || object->terminating)
    return {};
  if (volume->claim) {
    set_membership(set_aside_, volume->claim->namespace_name + '/' + volume->claim->name, object, is_added);
  } else if (volume->is_available) {
    if (const auto pins = pins_for(*object, volume->nodes, is_added))
      return file_by_pin(local_volumes_, *pins);
    auto& groups = shared_volumes_[volume->type.storage_class];
    set_membership(groups, model::wire::encode(volume->nodes), object, is_added);
    if (groups.empty())
      shared_volumes_.erase(volume->type.storage_class);
  }
  return {};
}

void free_storage::find_local(const model::node& node, node_storage& into) const {
  if (local_volumes_.empty() && local_capacities_.empty())
    return;
  for (const auto& pin : labels_.pins_of(node)) {
    std::ranges::copy(set_at(local_volumes_, pin), std::back_inserter(into.free_volumes));
    std::ranges::copy(set_at(local_capacities_, pin), std::back_inserter(into.capacities));
  }
  sort_distinct(into.free_volumes, is_smaller_volume{});
  sort_distinct(into.capacities, has_earlier_name{});
}

const free_storage::volume_groups& free_storage::shared_volumes(const std::string& storage_class) const {
  return set_at(shared_volumes_, storage_class);
}

const free_storage::capacity_set& free_storage::shared_capacities(const std::string& storage_class) const {
  return set_at(shared_capacities_, storage_class);
}

const free_storage::volume_set& free_storage::set_aside_for(const model::object_key& claim) const {
  return set_at(set_aside_, claim.full_name());
}

} // namespace usher::plugins
