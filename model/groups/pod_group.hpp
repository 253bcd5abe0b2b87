#pragma once

#include "usher/model/api_resource.hpp"
#include "usher/model/resource_list.hpp"

#include <optional>

/// One model for the three APIs that group pods: Kubernetes' own PodGroup, and those of scheduling.x-k8s.io
/// and scheduling.volcano.sh.
namespace usher::model {

/// By which a pod joins a PodGroup of scheduling.x-k8s.io.
inline constexpr std::string_view pod_group_label = "scheduling.x-k8s.io/pod-group";
/// By which a pod joins one of scheduling.volcano.sh.
inline constexpr std::string_view volcano_group_annotation = "scheduling.k8s.io/group-name";
/// The part that a member plays in such a group. It may be a label too.
inline constexpr std::string_view role_annotation = "volcano.sh/task-spec";

// On a PodGroup, for what its definition may have no field for.
inline constexpr std::string_view topology_key_annotation = "usher/topology-key";
inline constexpr std::string_view preferred_keys_annotation = "usher/preferred-topology-keys";
inline constexpr std::string_view disruption_mode_annotation = "usher/disruption-mode";

struct role_count {
  std::string role;
  std::int32_t count = 0;
  bool operator==(const role_count&) const = default;
};

/// What a PodGroup asks for.
struct group_terms {
  std::int32_t minimum = 1;      ///< So many members get a node, or none does. It is at least one.
  std::string topology_key;      ///< If set, all members go to nodes with one value of this label.
  resource_list least_resources; ///< The cluster has to have so much for the group, before it starts.
  std::optional<std::int32_t> priority;
  bool is_evicted_whole = false;
  std::string unreadable; ///< Why the PodGroup could not be decoded. No member is placed then.
  std::optional<bool> may_preempt;
  std::string unsupported; ///< A field that usher does not act on. No member is placed then either.
  std::vector<std::string> outer_keys; ///< They hold as `topology_key` does, for the levels above it.
  /// The members use as few values of each of these labels as they can. The outermost is first.
  std::vector<std::string> preferred_keys;
  std::vector<role_count> role_minimums; ///< They add up to no more than `minimum`.
  std::string queue;                     ///< Set only for Volcano's, as is the next.
  std::string priority_class;
  bool operator==(const group_terms&) const = default;
};

/// Volcano's words.
inline constexpr std::string_view volcano_scheduled_reason = "tasks in gang are ready to be scheduled";

/// The part of a PodGroup's status that a scheduler writes.
struct group_status {
  std::string state;   ///< The `phase`, or the reason of the condition that says whether it is scheduled.
  std::string message; ///< Of that condition.
  std::int32_t running = 0;
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  std::string reason; ///< Of the condition of Volcano's. Empty if it has none.
  bool operator==(const group_status&) const = default;
};

struct pod_group {
  group_terms terms;
  group_status status;
  std::int64_t generation = 0;
  bool has_start_time = false;
  std::string api_version;     ///< In which it was read, and is written.
  std::int64_t created_at = 0; ///< In seconds since 1970.

  /// Whether it is a native one that follows the rules which came with v1beta1 in Kubernetes 1.37.
  bool is_beta_or_later() const {
    return api_version.starts_with(names_of(resource::pod_groups).group()) &&
           api_version != api_version_in(36, resource::pod_groups);
  }
  /// The type of that condition.
  std::string_view condition_type() const {
    return is_beta_or_later() ? "PodGroupInitiallyScheduled" : "PodGroupScheduled";
  }
  bool operator==(const pod_group&) const = default;
};

/// A pod that has ended, which the watch of pods does not show.
struct finished_member {
  std::string group; ///< Empty if it names none.
  std::string scheduler_name;
  bool has_succeeded = false;
  resource group_kind = resource::coscheduling_groups;
  std::string role;
  bool operator==(const finished_member&) const = default;
};

} // namespace usher::model
