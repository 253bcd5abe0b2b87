#include "usher/plugins/indexes/node_local/volume_lookup.hpp"

#include "usher/model/storage/in_tree.hpp"

#include <algorithm>

namespace usher::plugins {

using model::resource;

const model::object_ptr& volume_lookup::claim(const model::pod& user, const model::claim_use& use) const {
  return find(volume_claim_key(user, use));
}

const model::persistent_volume* volume_lookup::volume(const std::string& name) const {
  return name.empty() ? nullptr : content_of<model::persistent_volume>(find({resource::volumes, "", name}));
}

const model::storage_class* volume_lookup::class_of(const model::volume_claim& claim) const {
  return content_of<model::storage_class>(find({resource::storage_classes, "", claim.type.storage_class}));
}

std::vector<model::volume_id> volume_lookup::attached_for(const model::pod& user) const {
  auto ids = user.spec.attached_disks.copy();
  for (const auto& use : user.spec.volume_claims) {
    const auto& found = claim(user, use);
    if (!found || (use.is_generated && found->controller_uid != user.uid))
      continue;
    const auto& wanted = found->as<model::volume_claim>();
    if (const auto* bound = volume(wanted.volume_name))
      ids.push_back(bound->id);
    else if (const auto* maker = class_of(wanted))
      ids.push_back(model::provisional_id(maker->provisioner, found->key.text()));
  }
  std::erase_if(ids, [](const auto& id) { return id.driver.empty(); });
  std::ranges::sort(ids);
  // Of a disk that is named in both its forms the CSI one stays, which counts on every node.
  const auto is_one_disk = [](const auto& a, const auto& b) {
    return a.driver == b.driver && a.handle == b.handle;
  };
  ids.erase(std::unique(ids.begin(), ids.end(), is_one_disk), ids.end());
  return ids;
}

const model::object_ptr& volume_lookup::find(model::object_key key) const {
  const auto& found = objects_[key];
  if (trail_ != nullptr)
    trail_->push_back(std::move(key));
  return found;
}

} // namespace usher::plugins
