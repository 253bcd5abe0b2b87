#include "usher/explain/manifests/claim_controllers.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace usher::model {

namespace {

/// Null if there is none.
const storage_class* class_of(const volume_claim& claim, std::span<const object_ptr> objects) {
  const auto found = std::ranges::find(
    objects, object_key{resource::storage_classes, "", claim.type.storage_class}, &object::key);
  return found == objects.end() ? nullptr : content_of<storage_class>(*found);
}

} // namespace

std::vector<object_ptr> bind_to_free_volume(const object& claim, std::span<const object_ptr> objects) {
  const auto& wanted = claim.as<volume_claim>();
  const claim_reference reference{claim.key.namespace_name, claim.key.name, claim.uid};
  if (const auto* maker = class_of(wanted, objects);
      wanted.volume_name.empty() && maker != nullptr && maker->waits_for_consumer)
    return {};
  const object* best = nullptr;
  for (const auto& each : objects) {
    const auto* volume = content_of<persistent_volume>(each);
    if (volume == nullptr || (volume->claim ? !volume->claim->admits(reference) : !volume->is_available) ||
        volume->type != wanted.type || (wanted.modes & ~volume->modes) != 0 || volume->bytes < wanted.bytes ||
        (wanted.volume_name.empty() ? !wanted.selector.matches(volume->labels)
                                    : each->key.name != wanted.volume_name))
      continue;
    if (best == nullptr || volume->bytes < best->as<persistent_volume>().bytes)
      best = each.get();
  }
  if (best == nullptr)
    return {};
  auto bound = std::make_shared<object>(claim), taken = std::make_shared<object>(*best);
  std::get<volume_claim>(bound->content).volume_name = best->key.name;
  std::get<volume_claim>(bound->content).is_bound = true;
  std::get<persistent_volume>(taken->content).claim = reference;
  std::get<persistent_volume>(taken->content).is_available = false;
  return {std::move(bound), std::move(taken)};
}

void release_devices(std::span<const pod_ptr> gone, std::vector<object_ptr>& objects) {
  std::unordered_set<std::string_view> uids;
  for (const auto& each : gone)
    uids.insert(each->uid);
  std::erase_if(objects, [&](const object_ptr& each) { // A scheduler makes the successor another.
    const auto* claim = content_of<resource_claim>(each);
    return claim != nullptr && claim->is_for_extended_resources && uids.contains(each->controller_uid);
  });
  const auto has_left = [&](const claim_consumer& each) { return uids.contains(each.uid); };
  for (auto& each : objects) {
    const auto* claim = content_of<resource_claim>(each);
    if (claim == nullptr || std::ranges::none_of(claim->consumers, has_left))
      continue;
    auto changed = std::make_shared<object>(*each);
    auto& own = std::get<resource_claim>(changed->content);
    std::erase_if(own.consumers, has_left);
    if (own.consumers.empty()) {
      own.allocation.reset();
      own.conditions.clear();
    }
    each = std::move(changed);
  }
}

void renew_ephemeral_volumes(std::span<const pod_ptr> gone, std::vector<object_ptr>& objects) {
  std::unordered_set<object_key> claims;
  for (const auto& pod : gone)
    for (const auto& use : pod->spec.volume_claims)
      if (use.is_generated)
        claims.insert({resource::volume_claims, pod->namespace_name, use.name});
  std::vector<object_ptr> classes;
  std::ranges::copy_if(objects, std::back_inserter(classes), content_of<storage_class>);
  std::unordered_map<std::string, const storage_class*>
    remade; // The volumes of the classes that do not wait.
  for (auto& each : objects) {
    const auto* maker = claims.contains(each->key) ? class_of(each->as<volume_claim>(), classes) : nullptr;
    if (maker != nullptr && !maker->waits_for_consumer)
      remade[each->as<volume_claim>().volume_name] = maker;
    if (maker == nullptr || !maker->waits_for_consumer)
      continue;
    auto renewed = std::make_shared<object>(*each);
    renewed->uid += "-again"; // So that the old volume is not set aside for it.
    auto& own = std::get<volume_claim>(renewed->content);
    own = {own.modes, own.type, own.bytes, own.selector};
    each = std::move(renewed);
  }
  for (auto& each : objects) {
    if (const auto found = remade.find(each->key.name);
        found != remade.end() && each->key.kind == resource::volumes) {
      auto renewed = std::make_shared<object>(*each);
      auto& own = std::get<persistent_volume>(renewed->content);
      own.nodes = found->second->topologies;
      own.labels.clear();
      each = std::move(renewed);
    }
  }
}

} // namespace usher::model
