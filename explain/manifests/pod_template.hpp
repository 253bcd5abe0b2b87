#pragma once

#include "usher/explain/manifests/admission.hpp"

namespace usher::model {

/// Makes a workload's pods as its controller does, with the labels, owner, tolerations and claims that it
/// adds. An input_error has a path within the workload.
class pod_template {
public:
  pod_template(const document& workload, std::shared_ptr<const admission> server);

  /// With no pods.
  workload_manifest describe() const;

  /// For a StatefulSet the number is the ordinal.
  std::string name_of(std::size_t number) const;
  replica named(const std::string& name);
  replica for_node(const std::string& name, const std::string& node);
  /// For `workload_manifest::one_more`.
  std::function<replica(std::size_t)> further_replicas() const;

  /// Makes pods of the same revision as this one from now on. Until then it has a revision of its own.
  void take_revision_of(const pod& older);
  /// For when its PriorityClass is not in the input.
  void take_priority_of(const pod& older);
  /// That of a Deployment, which default spreading goes by. Null for other kinds.
  object_ptr replica_set() const;

private:
  boost::json::value pod_named(const std::string& name) const;
  replica admit(boost::json::value pod) const;
  std::vector<object_ptr> add_own_claims(boost::json::value& pod, const std::string& name) const;
  std::string owner_name() const;

  document workload_;
  std::shared_ptr<const admission> server_;
  std::string name_;
  std::string revision_;
  std::optional<std::int32_t> priority_;
  pod_ptr prototype_; ///< Set once it is known that the pods differ only in their names.
};

} // namespace usher::model
