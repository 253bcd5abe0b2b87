#include "usher/plugins/indexes/node_local/storage_index.hpp"

#include "usher/plugins/indexes/node_local/sets_by_key.hpp"
#include "usher/plugins/indexes/node_local/volume_lookup.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

bool has_volumes(const model::pod& pod) {
  return !pod.spec.volume_claims.empty() || !pod.spec.attached_disks.empty();
}

} // namespace

std::vector<storage_index::row_storage> storage_index::take_changes(const node_table& cluster) {
  for (const auto& name : std::exchange(stale_nodes_, {}))
    if (const auto* node = cluster.find(name))
      stale_rows_.insert(node->row);

  std::vector<row_storage> changes;
  for (const auto row : std::exchange(stale_rows_, {})) {
    const auto& node = cluster.rows()[row];
    auto& known = rows_[row];
    for (const auto& key : std::exchange(known.read, {}))
      set_membership(readers_, key, row, false);
    auto storage = node.node ? work_out(cluster, node, known.read) : node_storage{};
    for (const auto& key : known.read)
      readers_[key].insert(row);

    if (known.storage ? *known.storage != storage : storage != node_storage{}) {
      count_mounts(known.storage.get(), -1);
      count_mounts(&storage, 1);
      known.storage = std::make_shared<const node_storage>(std::move(storage));
    }
    if (node.node && known.storage != (node.local_objects ? node.local_objects->storage : nullptr))
      changes.emplace_back(row, known.storage);
  }
  return changes;
}

node_storage storage_index::work_out(const node_table& cluster, const node_info& row,
                                     std::vector<model::object_key>& read) const {
  node_storage storage{cluster.objects()[{model::resource::csi_nodes, "", row.node->name}]};
  free_.find_local(*row.node, storage);

  const auto* drivers = content_of<model::csi_node>(storage.drivers);
  if (drivers == nullptr ||
      std::ranges::none_of(drivers->drivers, [](const auto& each) { return each.limit.has_value(); }))
    return storage;
  const volume_lookup lookup{cluster.objects(), &read};
  const auto mount = [&](const model::pod& pod) {
    for (auto& volume : lookup.attached_for(pod))
      if (drivers->limit_for(volume))
        storage.mounts.push_back({pod.uid, std::move(volume)});
  };
  for (const auto& placed : row.pods)
    mount(*placed.pod);
  for (const auto& nominee : row.nominees)
    mount(*nominee);
  for (const auto& each : set_at(attachments_, row.node->name)) {
    const auto& attachment = each->as<model::volume_attachment>();
    if (const auto* volume = lookup.volume(attachment.volume_name); volume != nullptr && volume->is_csi)
      if (model::volume_id id{attachment.attacher, volume->id.handle};
          drivers->limit_for(id) && std::ranges::count(storage.attachments, id) == 0)
        storage.attachments.push_back(std::move(id));
  }
  return storage;
}

bool storage_index::is_mounted(const model::volume_id& volume) const {
  return mounts_.contains(volume.handle);
}

void storage_index::count_mounts(const node_storage* storage, std::int32_t sign) {
  if (storage != nullptr)
    for (const auto& [pod, volume] : storage->mounts) {
      auto& count = mounts_[volume.handle];
      count += sign;
      if (count == 0)
        mounts_.erase(volume.handle);
    }
}

void storage_index::node_changed(const node_info& row, const model::node* before) {
  if (before != nullptr && row.node && before->labels == row.node->labels)
    return;
  for (const auto stale : free_.node_changed(row, before))
    stale_rows_.insert(stale);
}

void storage_index::pod_added(const node_info& row, const placed_pod& placed) {
  if (has_volumes(*placed.pod))
    stale_rows_.insert(row.row);
}

void storage_index::pod_removed(const node_info& row, const placed_pod& placed) {
  pod_added(row, placed);
}

void storage_index::row_changed(const node_info& row) {
  rows_.resize(std::max<std::size_t>(rows_.size(), row.row + 1));
  if (auto& known = rows_[row.row].nominees; known != row.nominees) {
    known = row.nominees;
    stale_rows_.insert(row.row);
  }
}

void storage_index::object_changed(const object_change& what) {
  if (what.before)
    note_object(what.before, false);
  if (what.after)
    note_object(what.after, true);
  const auto& readers = set_at(readers_, what.key());
  stale_rows_.insert(readers.begin(), readers.end());
}

void storage_index::note_object(const model::object_ptr& object, bool is_added) {
  if (object->key.kind == model::resource::csi_nodes) {
    stale_nodes_.push_back(object->key.name);
  } else if (const auto* attachment = content_of<model::volume_attachment>(object)) {
    set_membership(attachments_, attachment->node, object, is_added);
    stale_nodes_.push_back(attachment->node);
  }
  for (const auto row : is_added ? free_.add(object) : free_.remove(object))
    stale_rows_.insert(row);
}

} // namespace usher::plugins
