#pragma once

#include "usher/explain/cluster/cluster_input.hpp"

namespace usher::model {

/// Finds what a dump of a cluster has left out.
class input_gaps {
public:
  /// For every document of the cluster that is in a file.
  void note(const document& source);
  /// For a Deployment from a cluster, which may have been meant to be applied.
  void expect_pods(workload_name deployment) { expected_.insert(std::move(deployment)); }

  /// A warning for the kinds that its pods need, and one for the namespaces that it lacks. Each has the
  /// command that fetches the rest. There is none unless the pods come from a cluster.
  std::vector<std::string> caveats(const cluster_input& input, bool judges_change) const;

private:
  std::vector<std::string> missing_kinds(const cluster_input& input, bool judges_change) const;
  std::optional<workload_name> deployment_without_pods(const cluster_input& input) const;

  std::set<workload_name> expected_;
  std::set<std::string, std::less<>> kinds_;
  std::set<std::string> namespaces_; ///< Those that are in the input as objects.
  bool has_stored_pod_ = false;
  bool has_real_node_ = false; ///< One that a kubelet has registered.
};

} // namespace usher::model
