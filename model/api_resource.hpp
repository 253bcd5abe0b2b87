#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace usher::model {

/// A kind of object. These are the built-in ones. A kind that a plugin declares has a higher number, which
/// `kind_of` gives.
// NOLINTNEXTLINE(performance-enum-size): the kinds that plugins declare take the other numbers.
enum class resource : std::uint32_t {
  nodes,
  pods,
  namespaces,
  services,
  replication_controllers,
  replica_sets,
  stateful_sets,
  disruption_budgets,
  volume_claims,
  volumes,
  storage_classes,
  csi_nodes,
  csi_drivers,
  storage_capacities,
  volume_attachments,
  device_classes,
  resource_slices,
  resource_claims,
  device_taint_rules,
  pod_groups,
  coscheduling_groups, ///< The PodGroups of scheduling.x-k8s.io.
  finished_members,    ///< Their pods, once those have ended.
  volcano_groups,      ///< The PodGroups of scheduling.volcano.sh.
  finished_volcano_members,
  queues,
  priority_classes,
};

/// What the API calls a resource.
struct resource_names {
  std::string_view api_version;
  std::string_view kind;
  std::string_view plural;
  bool is_namespaced = true;

  /// Empty for the core group.
  constexpr std::string_view group() const {
    const auto slash = api_version.find('/');
    return api_version.substr(0, slash == api_version.npos ? 0 : slash);
  }
};

inline constexpr auto all_resources = std::to_array<resource_names>({
  {"v1", "Node", "nodes", false},
  {"v1", "Pod", "pods"},
  {"v1", "Namespace", "namespaces", false},
  {"v1", "Service", "services"},
  {"v1", "ReplicationController", "replicationcontrollers"},
  {"apps/v1", "ReplicaSet", "replicasets"},
  {"apps/v1", "StatefulSet", "statefulsets"},
  {"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets"},
  {"v1", "PersistentVolumeClaim", "persistentvolumeclaims"},
  {"v1", "PersistentVolume", "persistentvolumes", false},
  {"storage.k8s.io/v1", "StorageClass", "storageclasses", false},
  {"storage.k8s.io/v1", "CSINode", "csinodes", false},
  {"storage.k8s.io/v1", "CSIDriver", "csidrivers", false},
  {"storage.k8s.io/v1", "CSIStorageCapacity", "csistoragecapacities"},
  {"storage.k8s.io/v1", "VolumeAttachment", "volumeattachments", false},
  {"resource.k8s.io/v1", "DeviceClass", "deviceclasses", false},
  {"resource.k8s.io/v1", "ResourceSlice", "resourceslices", false},
  {"resource.k8s.io/v1", "ResourceClaim", "resourceclaims"},
  {"resource.k8s.io/v1", "DeviceTaintRule", "devicetaintrules", false},
  {"scheduling.k8s.io/v1beta1", "PodGroup", "podgroups"},
  {"scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"},
  {"v1", "Pod", "pods"},
  {"scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"},
  {"v1", "Pod", "pods"},
  {"scheduling.volcano.sh/v1beta1", "Queue", "queues", false},
  {"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", false},
});
inline constexpr std::size_t resource_count = all_resources.size();

/// A version of an API that was served up to release 1.`last_release`, and that the same decoder reads.
struct earlier_api {
  resource kind;
  int last_release;
  std::string_view api_version;
};

/// The oldest of a kind is first.
inline constexpr auto earlier_apis = std::to_array<earlier_api>({
  {resource::device_taint_rules, 35, "resource.k8s.io/v1alpha3"},
  {resource::device_taint_rules, 36, "resource.k8s.io/v1beta2"},
  {resource::pod_groups, 36, "scheduling.k8s.io/v1alpha2"},
});

constexpr bool is_built_in(resource kind) {
  return static_cast<std::size_t>(kind) < resource_count;
}

inline constexpr resource_names any_custom_kind{"", "Object", "objects"};

/// The number of a custom kind does not lead back to its names. A `kind_table` has those.
constexpr const resource_names& names_of(resource kind) {
  return is_built_in(kind) ? all_resources[static_cast<std::size_t>(kind)] : any_custom_kind;
}

/// That under which release 1.`minor` serves a built-in kind. For 0, the oldest that usher reads.
constexpr std::string_view api_version_in(int minor, resource kind) {
  for (const auto& each : earlier_apis)
    if (each.kind == kind && minor <= each.last_release)
      return each.api_version;
  return names_of(kind).api_version;
}

/// Whether a scheduler changes such objects: see amendment.hpp.
constexpr bool is_amended(resource kind) {
  return kind == resource::volume_claims || kind == resource::volumes || kind == resource::resource_claims;
}

constexpr bool is_pod_group(resource kind) {
  return kind == resource::pod_groups || kind == resource::coscheduling_groups ||
         kind == resource::volcano_groups;
}

/// Whether its objects are pods that have ended.
constexpr bool is_finished_member(resource kind) {
  return kind == resource::finished_members || kind == resource::finished_volcano_members;
}

/// An empty `api_version` stands for any.
constexpr std::optional<resource> resource_named(std::string_view api_version, std::string_view kind) {
  for (std::size_t i = 0; i < resource_count; ++i)
    if (all_resources[i].kind == kind && (api_version.empty() || api_version == all_resources[i].api_version))
      return static_cast<resource>(i);
  return std::nullopt;
}

} // namespace usher::model
