#include "usher/plugins/volumes/claim_obstacles.hpp"

#include <fmt/core.h>

namespace usher::plugins {
namespace {

/// Makes the claim if there is none, and binds it to a new volume. Every node can reach that, unless `host`
/// has a hostname.
edit bind_to_new_volume(std::string text, double cost, const model::object_key& key,
                        const model::node& host = {}) {
  model::node_selector nodes;
  if (const auto* name = find_label(host.labels, model::hostname_label))
    nodes.terms.emplace().push_back(
      {model::label_selector::of({{std::string{model::hostname_label}, *name}})});
  return {std::move(text), cost, [key, nodes](model::pod& pod, editable_cluster& cluster) {
            const auto* known = cluster.nodes().find(key);
            auto claim =
              known != nullptr
                ? *known
                : model::object{.key = key, .content = model::volume_claim{}, .controller_uid = pod.uid};
            auto& wanted = std::get<model::volume_claim>(claim.content);
            wanted.volume_name = "a new volume for " + key.name;
            wanted.is_bound = true;
            wanted.is_lost = false;
            auto volume = free_volume_for(wanted);
            volume.nodes = nodes;
            volume.claim = {key.namespace_name, key.name, claim.uid};
            cluster.put(std::make_shared<const model::object>(
              model::object{{model::resource::volumes, "", wanted.volume_name}, std::move(volume)}));
            cluster.put(std::make_shared<const model::object>(std::move(claim)));
          }};
}

obstacle unbound_claim(const model::object_key& key, const model::volume_claim& claim,
                       const volume_lookup& lookup) {
  const auto& class_name = claim.type.storage_class;
  obstacle result{
    "claim " + key.name,
    fmt::format("the claim {} is not bound", key.name),
    {bind_to_new_volume(fmt::format("have the claim {} bound to a volume", key.name), 2.25, key)}};
  if (!claim.volume_name.empty()) {
    result.detail += fmt::format(" yet to its volume {}", claim.volume_name);
  } else if (class_name.empty()) {
    result.detail += ", and has no StorageClass";
  } else if (lookup.class_of(claim) != nullptr) {
    result.detail += fmt::format(", and its StorageClass {} does not wait for a pod", class_name);
  } else {
    result.detail += fmt::format(", and there is no StorageClass {}", class_name);
    result.ways.push_back(
      {fmt::format("create the StorageClass {}, with a provisioner", class_name), 2,
       [class_name](model::pod&, editable_cluster& cluster) {
         cluster.put(std::make_shared<const model::object>(model::object{
           {model::resource::storage_classes, "", class_name}, model::storage_class{"any", true}}));
       }});
  }
  return result;
}

} // namespace

obstacles describe_unusable_claims(const subject& who) {
  const volume_lookup lookup{who.nodes.objects()};
  obstacles found;
  for (const auto& use : who.pod.spec.volume_claims) {
    const auto key = volume_claim_key(who.pod, use);
    const auto* claim = content_of<model::volume_claim>(lookup.claim(who.pod, use));
    const auto* maker = claim != nullptr ? lookup.class_of(*claim) : nullptr;
    if (claim == nullptr && use.is_generated)
      found.push_back(
        {"claim " + use.name,
         fmt::format("waits for the ephemeral volume controller to create the claim {}", key.full_name())});
    else if (claim == nullptr)
      found.push_back(
        {"claim " + use.name,
         fmt::format("there is no claim {}", key.full_name()),
         {bind_to_new_volume(fmt::format("create the claim {}, and have it bound", use.name), 2, key)}});
    else if (!claim->is_bound &&
             (!claim->volume_name.empty() || maker == nullptr || !maker->waits_for_consumer))
      found.push_back(unbound_claim(key, *claim, lookup));
  }
  return found;
}

obstacle out_of_reach(const model::object_key& key, const std::string& volume, const std::string& needs,
                      const model::node& node) {
  return {"volume " + volume,
          fmt::format("the volume {} of the claim {} needs {}", volume, key.name, needs),
          {bind_to_new_volume(
            fmt::format("move the data of the claim {} to a volume that {} can reach", key.name, node.name),
            4, key, node)}};
}

model::persistent_volume free_volume_for(const model::volume_claim& claim) {
  return {.modes = claim.modes, .type = claim.type, .bytes = claim.bytes.value_or(0), .is_available = true};
}

} // namespace usher::plugins
