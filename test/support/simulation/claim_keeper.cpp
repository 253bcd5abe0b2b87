#include "usher/test/support/simulation/claim_keeper.hpp"

#include "usher/test/support/claims.hpp"
#include "usher/test/support/simulation/protocol_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace usher::test {
namespace {

using model::resource;

constexpr int claim_names = 24;

std::string claim_name(int number) {
  return fmt::format("c{}", number);
}

} // namespace

claim_keeper::claim_keeper(actors::memory_cluster& cluster, int node_names) : cluster_(&cluster) {
  messages::edit_cluster all{
    .objects = {a_device_class(), a_storage_class(), a_slice("fabric", "{name: a}", "allNodes: true")}};
  for (int i = 0; i < node_names; ++i) {
    const auto node = fmt::format("n{}", i);
    all.objects.insert(all.objects.end(),
                       {a_slice(node, "{name: a}, {name: b}"), a_volume(node, "1Gi", on_host(node))});
  }
  for (int i = 0; i < claim_names; ++i)
    all.objects.insert(all.objects.end(),
                       {a_device_claim(claim_name(i), gpus()), a_volume_claim(claim_name(i))});
  cluster.edit(all);
}

void claim_keeper::add_claims(dice& roll, model::pod& pod) {
  if (const auto first = roll.below(claim_names); !roll.one_in(4))
    for (int i = roll.one_of({1, 1, 2}); i > 0; --i)
      pod.spec.resource_claims.push_back({claim_name((first + i) % claim_names)});
  if (roll.one_in(4))
    pod.spec.volume_claims.push_back({claim_name(roll.below(claim_names))});
}

void claim_keeper::collect(const pods_by_name& pods) {
  for (int i = 0; i < claim_names; ++i) {
    collect_devices(claim_name(i), pods);
    collect_volume(claim_name(i), pods);
  }
}

void claim_keeper::collect_devices(const std::string& claim, const pods_by_name& pods) {
  auto changed = *find(resource::resource_claims, claim);
  auto& content = std::get<model::resource_claim>(changed.content);
  const auto is_gone = [&](const model::claim_consumer& each) {
    const auto& pod = pods.at(each.name);
    return !pod || pod->uid != each.uid;
  };
  if (std::erase_if(content.consumers, is_gone) == 0)
    return;
  if (content.consumers.empty())
    content.allocation.reset();
  cluster_->edit({.objects = {std::make_shared<const model::object>(std::move(changed))}});
}

void claim_keeper::collect_volume(const std::string& claim, const pods_by_name& pods) {
  const auto volume = find(resource::volume_claims, claim)->as<model::volume_claim>().volume_name;
  const auto uses_it = [&](const auto& each) {
    return each.second && std::ranges::count(each.second->spec.volume_claims, model::claim_use{claim}) > 0;
  };
  if (!volume.empty() && std::ranges::none_of(pods, uses_it))
    cluster_->edit(
      {.objects = {a_volume_claim(claim, "1Gi", fmt::format("metadata: {{uid: again-{}}}", ++claims_made_)),
                   a_volume(volume, "1Gi", on_host(volume))}});
}

void claim_keeper::check_devices() const {
  std::set<std::string> given;
  for (int i = 0; i < claim_names; ++i)
    if (const auto& allocation =
          find(resource::resource_claims, claim_name(i))->as<model::resource_claim>().allocation)
      for (const auto& each : allocation->devices)
        require(given.insert(each.pool + each.device).second, "no device is given twice",
                each.pool + '/' + each.device);
}

void claim_keeper::check_bound(const model::pod& pod, const model::node_ptr& node) const {
  for (const auto& use : pod.spec.resource_claims) {
    const auto& claim = find(resource::resource_claims, use.name)->as<model::resource_claim>();
    require(claim.allocation && claim.allocation->nodes.matches(*node) && claim.is_reserved_for(pod.uid),
            "a bound pod has its devices", pod.uid);
  }
  for (const auto& use : pod.spec.volume_claims)
    require(find(resource::volume_claims, use.name)->as<model::volume_claim>().volume_name == node->name &&
              find(resource::volumes, node->name)->as<model::persistent_volume>().claim->name == use.name,
            "a bound pod has its volume", pod.uid);
}

model::object_ptr claim_keeper::find(resource kind, const std::string& name) const {
  return cluster_->apply(model::read_object{{kind, names_of(kind).is_namespaced ? "default" : "", name}})
    .object;
}

} // namespace usher::test
