#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

/// Which pod belongs to which PodGroup.
namespace usher::model {

/// The group that the pod names, which need not exist. Its spec goes before its labels, and those
/// before its annotations.
std::optional<object_key> group_of(const pod& member);
/// Nothing unless it is a finished member.
std::optional<object_key> group_of(const object& member);

/// Whether it is a member that has done its part, and so counts towards the minimum of its gang. One that is
/// being deleted has not: a pod that is evicted, and stops with status 0, has the phase Succeeded too.
bool has_succeeded(const object& member);

/// Whether it names a Workload in the way of Kubernetes 1.35.
bool uses_workload_api(const pod& member);

/// Empty if it has none.
std::string_view role_of(const pod& member);

/// An object with no name, which stands among the PodGroups or Queues of an add-on while its API is served
/// and readable. So there is at least one. With none, a pod that names such a group is like any other.
object_ptr served_marker(resource kind);
/// In its place while the API is served and may not be read. Its terms are `unreadable`.
object_ptr forbidden_marker(resource kind);

} // namespace usher::model
