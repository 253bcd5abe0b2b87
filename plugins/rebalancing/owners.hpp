#pragma once

#include "usher/model/objects/declared_kind.hpp"
#include "usher/model/pod.hpp"

namespace usher::plugins {

/// What rebalancing reads of the controller of some pods.
struct pod_owner {
  std::string parent; ///< The controller above it, such as `Deployment web`. Empty if there is none.
  std::int32_t replicas = 0;
  bool makes_no_pods = false; ///< It is being deleted, or is a Job that is suspended or has ended.
  bool is_updating = false;   ///< Its pods are being replaced, as a StatefulSet's status may say.
  /// Its template has not changed since it made its pods, as a Deployment's ReplicaSet or a Job has only one.
  bool has_fixed_template = false;
  bool has_runtime_class = false;
  std::string revision;       ///< Of a StatefulSet's template.
  std::int32_t partition = 0; ///< A StatefulSet's pods below it are made again as they were.
  std::int32_t updated = 0;   ///< How many pods have that revision.
  std::int32_t min_ready_seconds = 0;
  std::int32_t spare_pods = INT32_MAX; ///< How many more a Job may lose before it fails.
  /// A pod of its template, before admission. Null if it has none, or wants no pods.
  model::pod_ptr model;

  /// `kind` is that of the object. Throws an input_error.
  static pod_owner decode(const model::field& object, std::string_view kind);
};

/// The same object under a kind of its own, so that a scheduler reads templates only if it moves pods.
template <const model::resource_names& Names>
struct owner_of_kind {
  static constexpr model::resource_names names = Names;
  static owner_of_kind decode(const model::field& object) { return {pod_owner::decode(object, Names.kind)}; }

  pod_owner owner;
};

/// ReplicaSets, StatefulSets and ReplicationControllers, and perhaps Jobs.
model::kind_list owner_kinds(bool with_jobs);

/// Null unless `kind` is one of those, such as `ReplicaSet`.
model::object_ptr make_owner(std::string_view kind, const std::string& namespace_name,
                             const std::string& name, const pod_owner& owner);
/// Null unless the object is of one of them.
const pod_owner* owner_in(const model::object& any);
/// Under which a pod's controller would be, if it is of one of those kinds.
std::optional<model::object_key> owner_key_of(const model::pod& pod);

} // namespace usher::plugins
