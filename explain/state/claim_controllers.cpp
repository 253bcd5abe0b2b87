#include "usher/explain/state/claim_controllers.hpp"

#include <algorithm>

namespace usher::model {

namespace {

object_ptr class_of(const volume_claim& claim, const object_store& objects) {
  return objects.find({resource::storage_classes, "", claim.type.storage_class});
}

claim_reference reference_to(const object& claim) {
  return {claim.key.namespace_name, claim.key.name, claim.uid};
}

bool suits(const object_ptr& candidate, const object& claim) {
  const auto* volume = content_of<persistent_volume>(candidate);
  const auto& wanted = claim.as<volume_claim>();
  return volume != nullptr &&
         (volume->claim ? volume->claim->admits(reference_to(claim)) : volume->is_available) &&
         volume->type == wanted.type && (wanted.modes & ~volume->modes) == 0 && volume->bytes >= wanted.bytes;
}

object provisioned(const object& claim, const storage_class& maker) {
  const auto& wanted = claim.as<volume_claim>();
  const auto name = "pvc-" + claim.key.namespace_name + '-' + claim.key.name;
  return {{resource::volumes, "", name},
          persistent_volume{.modes = wanted.modes,
                            .type = wanted.type,
                            .bytes = wanted.bytes.value_or(0),
                            .nodes = maker.topologies,
                            .is_csi = true,
                            .id = {maker.provisioner, name}}};
}

} // namespace

object_ptr volume_binder::find_volume(const object& claim, const object_store& objects, bool only_if_named) {
  if (!unbound_) {
    auto& index = unbound_.emplace();
    for (const auto& each : objects.all()) {
      if (const auto* volume = content_of<persistent_volume>(each); volume != nullptr && volume->claim)
        index.by_claim[volume->claim->namespace_name + '/' + volume->claim->name] = each->key.name;
      else if (volume != nullptr && volume->is_available)
        index.by_class[volume->type.storage_class].emplace(volume->bytes, each->key.name);
    }
  }
  const auto& wanted = claim.as<volume_claim>();
  const auto if_suited = [&](const std::string& name) {
    const auto found = objects.find({resource::volumes, "", name});
    return suits(found, claim) ? found : nullptr;
  };
  if (!wanted.volume_name.empty())
    return if_suited(wanted.volume_name);
  if (const auto own = unbound_->by_claim.find(claim.key.full_name()); own != unbound_->by_claim.end())
    if (auto found = if_suited(own->second))
      return found;
  auto& free = unbound_->by_class[wanted.type.storage_class];
  for (auto each = free.lower_bound({wanted.bytes.value_or(0), ""}); !only_if_named && each != free.end();
       ++each) {
    if (auto found = if_suited(each->second);
        found && wanted.selector.matches(found->as<persistent_volume>().labels)) {
      free.erase(each);
      return found;
    }
  }
  return nullptr;
}

void volume_binder::bind(const object& claim, object_store& objects) {
  const auto* wanted = std::get_if<volume_claim>(&claim.content);
  if (wanted == nullptr || wanted->is_bound)
    return;
  const auto own_class = class_of(*wanted, objects);
  const auto* maker = content_of<storage_class>(own_class);
  const bool waits = maker != nullptr && maker->waits_for_consumer;
  const auto found = find_volume(claim, objects, waits);
  if (!found && (maker == nullptr || waits || !wanted->volume_name.empty() ||
                 maker->provisioner == "kubernetes.io/no-provisioner"))
    return;
  auto volume = std::make_shared<object>(found ? *found : provisioned(claim, *maker));
  std::get<persistent_volume>(volume->content).claim = reference_to(claim);
  std::get<persistent_volume>(volume->content).is_available = false;
  auto bound = std::make_shared<object>(claim);
  std::get<volume_claim>(bound->content).volume_name = volume->key.name;
  std::get<volume_claim>(bound->content).is_bound = true;
  objects.put(std::move(bound));
  objects.put(std::move(volume));
}

std::vector<object_ptr> release_claims(const pod& gone, object_store& objects) {
  for (const auto& each : objects.extended_claims_of(gone.uid)) // A scheduler makes the successor another.
    objects.erase(each->key);
  std::vector<object_ptr> own;
  for (const auto& use : gone.spec.volume_claims)
    if (auto claim =
          use.is_generated ? objects.find({resource::volume_claims, gone.namespace_name, use.name}) : nullptr)
      own.push_back(std::move(claim));
  for (const auto& use : gone.spec.resource_claims) {
    const auto claim = objects.find({resource::resource_claims, gone.namespace_name, use.name});
    if (!claim || (!use.is_generated && !claim->as<resource_claim>().is_reserved_for(gone.uid)))
      continue;
    auto changed = std::make_shared<object>(*claim);
    auto& status = std::get<resource_claim>(changed->content);
    std::erase_if(status.consumers, [&](const claim_consumer& each) { return each.uid == gone.uid; });
    if (status.consumers.empty()) {
      status.allocation.reset();
      status.conditions.clear();
    }
    use.is_generated ? own.push_back(std::move(changed)) : objects.put(std::move(changed));
  }
  for (const auto& each : own)
    objects.erase(each->key);
  return own;
}

object_ptr renewed(const object_ptr& claim, const object_store& objects) {
  const auto* old = content_of<volume_claim>(claim);
  if (old == nullptr || !class_of(*old, objects))
    return claim;
  auto fresh = std::make_shared<object>(*claim);
  fresh->uid += "-again"; // So that the old volume is not set aside for it.
  fresh->content = volume_claim{old->modes, old->type, old->bytes, old->selector};
  return fresh;
}

} // namespace usher::model
