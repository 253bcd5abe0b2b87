#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/model/node.hpp"
#include "usher/model/objects/kind_table.hpp"
#include "usher/model/pod.hpp"

/// From API objects to the values that scheduling reads. Unknown fields are ignored; a known field that is
/// malformed is an input_error.
namespace usher::model {

/// Which objects and fields count. It depends on the profiles, the Kubernetes version and its feature gates.
struct decode_options {
  bool pod_level_resources = true;
  bool in_place_resize = true;
  bool pod_level_resize = false;
  bool numeric_tolerations = false;
  bool spread_label_keys = true;
  /// For manifests that no API server has seen: limits stand in for missing requests, and so on.
  bool apply_defaults = false;
  extras kept; ///< Of every kind, and not only of pods.
  bool image_volumes = false;
  bool infers_user_namespaces = false; ///< Whether one with the host's network is a feature of the node.
  bool reads_scheduling_group = false; ///< Whether a pod can join one of Kubernetes' own PodGroups.
  bool infers_mount_options = false;   ///< Whether `bindMountOptions` are a feature of the node.
  bool resizes_by_sums = false;        ///< See `request_parts::held`.
  bool portworx_is_migrated = false;   ///< Whatever a CSINode's annotation says.
  bool stateful_sets_roll_by_budget = false; ///< Whether their controller heeds `maxUnavailable`.
  kind_table kinds;
};

pod decode_pod(const field& object, const decode_options& options);

/// What can be saved of a pod that `decode_pod` refused with `problem`. It never takes less room than the
/// real pod: if its requests are beyond reading it keeps those of `previous`, and failing that it fills its
/// node. If its priority is beyond reading, nothing outranks it. Throws if not even the pod's identity can be
/// read.
pod salvage_pod(const field& object, const decode_options& options, const pod* previous, std::string problem);

node decode_node(const field& object, const extras& kept = {});
/// For any other built-in kind.
object decode_object(const field& source, resource kind, const extras& kept = {});
/// For any other kind, built-in or custom. Whatever a plugin's decoder throws becomes an input_error.
object decode_object(const field& source, const declared_kind& kind, const decode_options& options);
/// What can be saved of one that `decode_object` refused with `problem`: a ResourceClaim keeps its devices,
/// and a PodGroup or a Queue says why its pods wait. Throws if not even its identity can be read.
std::optional<object> salvage_object(const field& source, resource kind, std::string problem,
                                     std::string_view api_version = {});

taint_effect decode_effect(const field& effect);
toleration decode_toleration(const field& source, const decode_options& options);
label_set decode_labels(const field& mapping);
/// A list of label keys or resource names.
std::vector<std::string> decode_names(const field& list);
label_selector decode_label_selector(const field& selector);
spread_constraint decode_spread_constraint(const field& source);
bool decode_may_preempt(const field& policy);
node_selector decode_node_selector(const field& selector);
node_affinity decode_node_affinity(const field& affinity);

} // namespace usher::model
