#pragma once

#include "usher/explain/admission/admission.hpp"
#include "usher/explain/workloads/workload_spec.hpp"

namespace usher::model {

/// Makes a workload's pods as its controller does, with the labels, owner, tolerations and claims that it
/// adds. An input_error says where in the workload.
class pod_template {
public:
  pod_template(spec_ptr workload, std::shared_ptr<const admission> server);

  const workload_spec& workload() const { return *workload_; }
  const std::string& revision() const { return revision_; }

  /// `index` is its ordinal, or its completion index.
  new_pod named(const std::string& name, std::size_t index = 0);
  new_pod for_node(const std::string& name, const std::string& node);
  /// With the name, the index, the revision and for a DaemonSet the node of that pod.
  new_pod in_place_of(const pod& older) const;

  /// Until then it has a revision of its own.
  void set_revision(std::string revision);
  /// For when its PriorityClass is not in the input.
  void set_priority(std::int32_t priority) { priority_ = priority; }
  /// If a webhook has put containers into a pod that `former` made, the pods to come request as much more.
  /// Returns whether one has.
  bool expect_injection(const pod& older, const pod_template& former);

  /// That of a Deployment, which default spreading goes by. Null for other kinds.
  object_ptr replica_set() const;

private:
  boost::json::value pod_named(const std::string& name, std::size_t index) const;
  void add_labels(boost::json::value& pod, const std::string& name, std::size_t index) const;
  std::vector<object_ptr> add_own_claims(boost::json::value& pod, const std::string& name) const;
  new_pod admit(boost::json::value pod) const;
  std::string owner_name() const;

  spec_ptr workload_;
  std::shared_ptr<const admission> server_;
  std::string revision_;
  std::optional<std::int32_t> priority_;
  resource_list injected_;
  std::optional<new_pod> prototype_; ///< Set once it is known that the pods differ only in their names.
};

/// The node that a DaemonSet's pod is on, or is meant for.
std::string node_of_daemon(const pod& daemon);
/// Whether a DaemonSet whose pods are like `unpinned` gives the node one. If `is_there`: whether it leaves
/// one.
bool daemon_runs_on(const pod& unpinned, const node& host, bool is_there = false);
/// The number that the name ends in, after a hyphen.
std::optional<std::size_t> ordinal_in(std::string_view name);

/// For a pod whose template is not known. Every field counts but those that admission or a controller sets,
/// or that have to do with the names of the pod and its containers.
bool are_placed_alike(const pod& older, const pod& fresh);

} // namespace usher::model
