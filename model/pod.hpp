#pragma once

#include "usher/model/extras.hpp"
#include "usher/model/move_facts.hpp"
#include "usher/model/object_key.hpp"
#include "usher/model/pod_relations.hpp"
#include "usher/model/resource_list.hpp"
#include "usher/model/room_reservation.hpp"
#include "usher/model/taint.hpp"
#include "usher/model/volume_id.hpp"

#include <memory>

namespace usher::model {

using pod_uid = std::string;

enum class port_protocol : std::uint8_t { tcp, udp, sctp };

struct host_port {
  std::string address; ///< Empty for 0.0.0.0.
  std::uint16_t port = 0;
  port_protocol protocol = port_protocol::tcp;
  bool operator==(const host_port&) const = default;
};

/// The cpu and memory that NodeResourcesFit scores by, where a container that requests none gets a default.
struct padded_request {
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  bool operator==(const padded_request&) const = default;
};

/// What a pod takes of the node that it is on.
struct pod_usage {
  resource_list request{.pods = 1};
  padded_request padded;
  std::vector<host_port> ports;
  bool operator==(const pod_usage&) const = default;
};

/// An inline volume that pods on one node cannot always share.
struct disk {
  std::string id;
  bool is_shareable = false; ///< Two uses of a disk clash unless both have this.
  bool operator==(const disk&) const = default;
};

/// A PersistentVolumeClaim or a ResourceClaim, in the pod's namespace.
struct claim_use {
  std::string name;
  bool is_generated = false; ///< It is made for this pod, which has to be its controller.
  bool is_awaited = false;   ///< It has yet to be made from a template, and `name` is only the pod's for it.
  bool operator==(const claim_use&) const = default;
};

/// One container's request for a resource that a DeviceClass may stand behind.
struct extended_request {
  std::string container;
  std::string resource;
  std::int64_t amount = 0;
  std::uint32_t container_number = 0; ///< The init containers come first.
  std::uint32_t resource_number = 0;  ///< Among all that the container requests, by name.
  bool ends_early = false;            ///< It is an init container, and no sidecar.
  bool operator==(const extended_request&) const = default;
};

/// What a pod says in the terms of scheduling.volcano.sh. It has either a group or a queue.
struct job_terms {
  std::string group;
  std::string queue;
  std::string role;
  bool is_preemptable = true;
  bool operator==(const job_terms&) const = default;
};

/// The fields of a spec that few pods have. They take no memory in the others.
struct rare_spec {
  std::vector<std::string> node_features;          ///< What its node has to declare. Sorted.
  std::vector<std::string> volume_images;          ///< With a tag. Only where the version scores them.
  std::vector<extended_request> extended_requests; ///< By container, and then by resource.
  std::string pod_group;                           ///< From `schedulingGroup`. See `group_of`.
  bool names_workload = false;       ///< It has Kubernetes 1.35's `workloadRef`, and no `pod_group`.
  std::string unreadable;            ///< Why the pod could not be decoded. Only `uses` can be trusted then.
  std::int64_t deadline_seconds = 0; ///< Its `activeDeadlineSeconds`, if it has any.
  sparse<job_terms> job;
  sparse<room_reservation> reservation; ///< Set only for a placeholder.
  /// In a gang's trial, the pod does without so many entries of each `firstAvailable`, but never the last.
  std::uint8_t skipped_choices = 0;
  bool operator==(const rare_spec&) const = default;
};

/// What a pod asks of a scheduler. This is the home of any new field, in `rare` if most pods lack it: it is
/// then compared, sent to workers and seen by the queueing hints, with no list to keep in step.
struct pod_spec {
  std::string scheduler_name = "default-scheduler";
  std::int32_t priority = 0;
  bool may_preempt = true;
  interned_list<std::string> gates;
  label_set node_selector;
  node_affinity affinity;
  interned_list<toleration> tolerations;
  interned_list<std::string> images; ///< One for each container and init container, with a tag.
  pod_usage uses;
  resource_list scored_request; ///< Padded, and without pod-level requests: see `request_of`.
  interned_list<spread_constraint> spread;
  interned_list<affinity_term> affinity_terms;
  hashed<object_key> controller; ///< Only a workload, which default spreading goes by.
  interned_list<claim_use> volume_claims;
  interned_list<claim_use> resource_claims; ///< Each one once.
  interned_list<disk> disks;
  interned_list<volume_id> attached_disks; ///< The inline volumes that count towards attach limits.
  sparse<rare_spec> rare;
  bool operator==(const pod_spec&) const = default;
};

/// The `PodScheduled` condition while its status is False.
struct scheduling_failure {
  std::string reason; ///< Empty if there is no such condition.
  std::string message;
  std::int64_t observed_generation = 0;
  bool operator==(const scheduling_failure&) const = default;
};

/// Kept only with `extras::pod_details`, or for an extender.
struct pod_details {
  std::string controller_uid;
  bool is_best_effort = false; ///< It has no request or limit of cpu or memory.
  /// It is bound and not `Pending`, but has no `startTime`. That happens in files that people write.
  bool started_at_unknown_time = false;
  std::vector<std::string> extended_resources; ///< Those that a container names, with whatever amount.
  sparse<move_facts> moves;                    ///< No plugin may go by those that change.
  bool operator==(const pod_details&) const = default;
};

/// What scheduling reads of a Pod.
struct pod {
  std::string namespace_name = "default";
  std::string name;
  pod_uid uid;
  std::string resource_version;
  std::int64_t generation = 0;
  label_set labels;
  bool terminating = false;
  bool preempted = false;              ///< It is terminating, because a scheduler has preempted it.
  bool finished = false;               ///< Its phase is Succeeded or Failed.
  bool running = false;                ///< Its phase is Running. Set only for members of groups with phases.
  bool was_bound = false;              ///< A bound pod that is judged again, as if it were pending.
  std::int64_t started_at = INT64_MAX; ///< In seconds since 1970. One that has not started is the youngest.
  std::uint64_t other_controller =
    0; ///< A hash of its controller's kind and name, if `spec` does not have it.
  std::string node_name;
  std::string nominated_node;
  scheduling_failure failure;
  pod_spec spec;
  resource_list limits;
  label_set annotations; ///< Those among the `extras`.
  sparse<pod_details> details;
  whole_object whole;

  std::string full_name() const;
  /// Whether some scheduler still has to find it a node.
  bool awaits_node() const { return node_name.empty() && !terminating && !finished; }
  /// Null unless it names one of Volcano's groups or queues.
  const job_terms* job() const { return spec.rare.held ? spec.rare.held->job.held.get() : nullptr; }
  /// Null unless it is a placeholder.
  const room_reservation* reservation() const {
    return spec.rare.held ? spec.rare.held->reservation.held.get() : nullptr;
  }
  bool operator==(const pod&) const = default;
};

using pod_ptr = std::shared_ptr<const pod>;

/// Whether two versions of a pod differ in more than their status and their binding.
bool differ_for_plugins(const pod& a, const pod& b);
/// Whether no built-in rule can tell the two apart when it chooses their nodes.
bool are_replicas(const pod& a, const pod& b);
/// Whether not even preemption, which also reads some of the status, can tell them apart.
bool look_alike(const pod& a, const pod& b);

} // namespace usher::model
