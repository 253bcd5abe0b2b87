#include "usher/plugins/volumes/volume_plan.hpp"

#include "usher/model/objects/group_membership.hpp"
#include "usher/plugins/indexes/node_local/storage_index.hpp"
#include "usher/plugins/volumes/claims.hpp"

#include <fmt/core.h>

namespace usher::plugins {
namespace {

using model::persistent_volume;
using model::volume_claim;

enum class problem : std::uint8_t { out_of_reach, missing_volume, no_volume, no_room };

constexpr std::array<std::string_view, 4> problem_texts{
  "node(s) didn't match PersistentVolume's node affinity",
  "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
  "node(s) didn't find available persistent volumes to bind",
  "node(s) did not have enough free storage",
};

verdict check_claim(const model::object_ptr& claim, const model::claim_use& use, const model::pod& pod) {
  constexpr std::string_view resource = "persistentvolumeclaim";
  if (!claim)
    return verdict::unresolvable(
      use.is_generated
        ? fmt::format(R"(waiting for ephemeral volume controller to create the {} "{}")", resource, use.name)
        : not_found(resource, use.name));
  if (const auto& content = claim->as<volume_claim>(); content.is_lost)
    return verdict::unresolvable(fmt::format(R"({} "{}" bound to non-existent persistentvolume "{}")",
                                             resource, use.name, content.volume_name));
  if (claim->terminating)
    return verdict::unresolvable(being_deleted(resource, use.name));
  if (use.is_generated && claim->controller_uid != pod.uid)
    return verdict::unresolvable(not_owned("PVC", *claim, pod));
  return {};
}

bool could_hold(const persistent_volume& volume, const volume_claim& claim) {
  return volume.type == claim.type && volume.bytes >= claim.bytes.value_or(0);
}

template <class Content>
reach_index by_reach(const std::vector<model::object_ptr>& objects) {
  reach_index index;
  for (std::uint32_t position = 0; position < objects.size(); ++position)
    index.add(position, objects[position]->as<Content>().nodes);
  index.sort();
  return index;
}

/// Other claims of the pod may take its first choices, so it gets up to `depth` from each group.
void find_volumes(const free_storage& free, const model::object& source, std::size_t depth,
                  waiting_claim& claim) {
  for (const auto& each : free.set_aside_for(source.key)) {
    const auto& volume = each->as<persistent_volume>();
    if (volume.claim->admits({source.key.namespace_name, source.key.name, source.uid}) &&
        could_hold(volume, claim.wanted)) {
      claim.volumes = {each};
      claim.is_set_aside = true;
      return;
    }
  }
  for (const auto& [affinity, volumes] : free.shared_volumes(claim.wanted.type.storage_class)) {
    const auto enough = claim.volumes.size() + depth;
    for (auto each = volumes.lower_bound(claim.wanted.bytes.value_or(0));
         each != volumes.end() && claim.volumes.size() < enough; ++each)
      if (suits((*each)->as<persistent_volume>(), claim.wanted))
        claim.volumes.push_back(*each);
  }
}

provisioning_terms terms_for(const node_table& cluster, const volume_claim& claim,
                             const model::storage_class& maker) {
  if (maker.provisioner.empty() || maker.provisioner == "kubernetes.io/no-provisioner")
    return {};
  const auto* driver =
    content_of<model::csi_driver>(cluster.objects()[{model::resource::csi_drivers, "", maker.provisioner}]);
  provisioning_terms terms{maker.topologies, claim.bytes && driver != nullptr && driver->reports_capacity};
  if (terms.needs_room)
    for (const auto& each : cluster.index<storage_index>().free().shared_capacities(claim.type.storage_class))
      if (each->as<model::storage_capacity>().largest_volume >= claim.bytes)
        terms.shared_room.push_back(each);
  terms.room_by_reach = by_reach<model::storage_capacity>(terms.shared_room);
  return terms;
}

bool is_about_to_be_shared(const model::object& source) {
  const auto& claim = source.as<volume_claim>();
  return (claim.modes & model::many_nodes) != 0 && claim.selected_node && source.unheld &&
         !source.unheld->as<volume_claim>().selected_node;
}

bool is_in_a_group(const model::pod& pod, const node_table& cluster) {
  const auto group = group_of(pod);
  return group && cluster.find(*group) != nullptr;
}

/// Matches the waiting claims of a plan on one node.
class matcher {
public:
  explicit matcher(const node_info& node) : node_(*node.node), storage_(storage_of(node)) {}

  /// Returns why it fails, if it does.
  std::optional<problem> run(const volume_plan& plan, std::vector<volume_match::pairing>& pairings) const {
    for (const auto& claim : plan.waiting) {
      if (claim.wanted.selected_node.value_or(node_.name) != node_.name && !claim.follows_another)
        return problem::no_volume;
      pairings.push_back({&claim, claim.wanted.selected_node ? nullptr : best_volume(claim, pairings)});
    }
    for (auto& [claim, volume, room] : pairings) {
      if (volume != nullptr)
        continue;
      if (!claim->provisioning.nodes.matches(node_))
        return problem::no_volume;
      room = room_for(*claim);
      if (claim->provisioning.needs_room && room == nullptr)
        return problem::no_room;
    }
    return {};
  }

private:
  const model::object* best_volume(const waiting_claim& claim,
                                   std::span<const volume_match::pairing> taken) const {
    const auto is_within_reach = [&](const model::object_ptr& each) {
      const auto has_it = [&](const auto& other) { return other.volume && other.volume->key == each->key; };
      return each->as<persistent_volume>().nodes.matches(node_) && std::ranges::none_of(taken, has_it);
    };
    const model::object_ptr* best = nullptr;
    const auto consider = [&](const model::object_ptr& each) {
      if (best == nullptr || is_smaller_volume{}(each, *best))
        best = &each;
    };
    for (const auto position : claim.volumes_by_reach.near(node_))
      if (is_within_reach(claim.volumes[position]))
        consider(claim.volumes[position]);
    const auto local = std::ranges::find_if(storage_.free_volumes, [&](const model::object_ptr& each) {
      return suits(each->as<persistent_volume>(), claim.wanted) && is_within_reach(each);
    });
    if (!claim.is_set_aside && local != storage_.free_volumes.end())
      consider(*local);
    return best != nullptr ? best->get() : nullptr;
  }

  /// Claims are not summed, as in kube-scheduler.
  const model::storage_capacity* room_for(const waiting_claim& claim) const {
    if (!claim.provisioning.needs_room)
      return nullptr;
    const auto has_room = [&](const model::object_ptr& each) {
      const auto& room = each->as<model::storage_capacity>();
      return room.storage_class == claim.wanted.type.storage_class &&
             room.largest_volume >= claim.wanted.bytes && room.nodes.matches(node_);
    };
    const auto local = std::ranges::find_if(storage_.capacities, has_room);
    const auto* first = local != storage_.capacities.end() ? &*local : nullptr;
    for (const auto position : claim.provisioning.room_by_reach.near(node_))
      if (const auto& each = claim.provisioning.shared_room[position];
          (first == nullptr || has_earlier_name{}(each, *first)) && has_room(each))
        first = &each;
    return first != nullptr ? content_of<model::storage_capacity>(*first) : nullptr;
  }

  const model::node& node_;
  const node_storage& storage_;
};

} // namespace

verdict plan_volumes(const model::pod& pod, const node_table& cluster, volume_plan& plan) {
  const volume_lookup lookup{cluster.objects()};
  const auto& uses = pod.spec.volume_claims;
  for (const auto& use : uses)
    if (auto answer = check_claim(lookup.claim(pod, use), use, pod); !answer.passed())
      return answer;

  for (const auto& use : uses) {
    const auto& source = *lookup.claim(pod, use);
    const auto& claim = source.as<volume_claim>();
    if (claim.is_bound) {
      const auto* volume = lookup.volume(claim.volume_name);
      plan.bound.push_back(volume != nullptr ? bound_claim{true, volume->nodes, volume->migrated}
                                             : bound_claim{});
      plan.bound_volumes.push_back(claim.volume_name);
      continue;
    }
    const auto* maker = lookup.class_of(claim);
    if (!claim.volume_name.empty() || maker == nullptr || !maker->waits_for_consumer)
      return verdict::unresolvable("pod has unbound immediate PersistentVolumeClaims");
    if (std::ranges::count(plan.waiting, use.name, &waiting_claim::name) > 0)
      continue;
    plan.waiting.push_back(
      {.name = use.name, .wanted = claim, .provisioning = terms_for(cluster, claim, *maker)});
    plan.waiting.back().follows_another = is_about_to_be_shared(source) && is_in_a_group(pod, cluster);
    if (!claim.selected_node)
      find_volumes(cluster.index<storage_index>().free(), source, uses.size(), plan.waiting.back());
    plan.waiting.back().volumes_by_reach = by_reach<persistent_volume>(plan.waiting.back().volumes);
  }
  // Those that name their node are checked first, and then the smallest.
  std::ranges::stable_sort(plan.waiting, {}, [](const waiting_claim& each) {
    return each.wanted.selected_node ? -1 : each.wanted.bytes.value_or(0);
  });
  return {};
}

volume_match match_volumes(const volume_plan& plan, const node_info& node) {
  volume_match match;
  const auto reject = [&](problem reason) {
    const auto number = static_cast<std::size_t>(reason);
    match.verdict.code = code::unresolvable;
    match.verdict.reasons.emplace_back(problem_texts[number]);
    match.reason_bits |= 1U << number;
  };
  const auto unusable = std::ranges::find_if(plan.bound, [&](const bound_claim& each) {
    return !each.volume_exists || !reaches(node, each.nodes, each.migrated.get());
  });
  if (unusable != plan.bound.end())
    reject(unusable->volume_exists ? problem::out_of_reach : problem::missing_volume);
  if (const auto found = matcher{node}.run(plan, match.pairings))
    reject(*found);
  return match;
}

bool reaches(const node_info& node, const model::node_selector& nodes,
             const model::migrated_affinity* migrated) {
  const auto* drivers = migrated != nullptr ? content_of<model::csi_node>(storage_of(node).drivers) : nullptr;
  return (drivers != nullptr && drivers->has_migrated(migrated->plugin) ? migrated->nodes : nodes)
    .matches(*node.node);
}

bool suits(const persistent_volume& volume, const volume_claim& claim) {
  return could_hold(volume, claim) && (claim.modes & ~volume.modes) == 0 &&
         claim.selector.matches(volume.labels);
}

} // namespace usher::plugins
