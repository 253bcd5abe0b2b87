#include "usher/explain/state/object_store.hpp"

#include <utility>

namespace usher::model {

object_store::object_store(const std::vector<object_ptr>& objects) {
  for (const auto& each : objects)
    put(each);
}

object_ptr object_store::find(const object_key& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : slots_[found->second].second;
}

std::vector<object_ptr> object_store::all() const {
  std::vector<object_ptr> found;
  for (const auto& [key, each] : slots_)
    if (each)
      found.push_back(each);
  return found;
}

std::vector<object_ptr> object_store::extended_claims_of(const pod_uid& pod) const {
  std::vector<object_ptr> found;
  if (const auto own = extended_claims_.find(pod); own != extended_claims_.end())
    for (const auto slot : own->second)
      if (const auto& each = slots_[slot].second)
        found.push_back(each);
  return found;
}

std::size_t object_store::assign(const object_key& key, object_ptr value) {
  const auto [entry, is_new] = by_key_.try_emplace(key, slots_.size());
  const auto slot = entry->second;
  if (is_new)
    slots_.emplace_back(key, nullptr);
  if (const auto* claim = content_of<resource_claim>(value);
      claim != nullptr && claim->is_for_extended_resources)
    extended_claims_[value->controller_uid].insert(slot);
  auto before = std::exchange(slots_[slot].second, std::move(value));
  if (undo_)
    undo_->try_emplace(slot, std::move(before));
  return slot;
}

void object_store::put(object_ptr added) {
  const auto& key = added->key;
  unsent_.insert(unsent_.end(), assign(key, std::move(added)));
}

void object_store::erase(const object_key& key) {
  unsent_.insert(assign(key, nullptr));
}

void object_store::follow(object_ptr written) {
  const auto& key = written->key;
  assign(key, std::move(written));
}

void object_store::take_unsent(cluster_edit& into) {
  for (const auto slot : std::exchange(unsent_, {})) {
    const auto& [key, each] = slots_[slot];
    each ? into.objects.push_back(each) : into.deleted_objects.push_back(key);
  }
}

void object_store::take_back() {
  if (!undo_)
    return;
  for (auto& [slot, before] : *undo_) {
    slots_[slot].second = std::move(before);
    unsent_.insert(slot);
  }
  undo_.reset();
}

} // namespace usher::model
