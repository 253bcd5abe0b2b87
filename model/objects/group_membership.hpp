#pragma once

#include "usher/model/object.hpp"
#include "usher/model/pod.hpp"

/// Which pod belongs to which PodGroup.
namespace usher::model {

/// The group that the pod names, which need not exist. One in its spec goes before one in its labels.
std::optional<object_key> group_of(const pod& member);
/// Nothing unless it is a finished member.
std::optional<object_key> group_of(const object& member);

/// Whether it is a member that has done its part, and so counts towards the minimum of its gang. One that is
/// being deleted has not: a pod that is evicted, and stops with status 0, has the phase Succeeded too.
bool has_succeeded(const object& member);

/// Whether it names a Workload in the way of Kubernetes 1.35.
bool uses_workload_api(const pod& member);

/// Stands among the PodGroups of scheduling.x-k8s.io while that API is served and readable, so that there is
/// at least one. With none, their label means nothing.
object_ptr coscheduling_marker();

} // namespace usher::model
