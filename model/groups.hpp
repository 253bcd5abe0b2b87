#pragma once

#include "usher/model/decode.hpp"

/// Reading PodGroups, and which pod belongs to which.
namespace usher::model {

pod_group decode_pod_group(const field& source, resource kind);
/// It goes by the label alone.
finished_member decode_finished_member(const field& pod);
/// An object of `resource::finished_members`, with the uid and the group that `decode_pod` gives that pod.
object decode_finished_pod(const field& pod, const pod_rules& rules);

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
