#pragma once

#include "usher/explain/pod/sandbox.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"

/// Why a rule rejects a node, in numbers and names. The plugins alone decide *whether* it does: a describer
/// is asked only about a rejection, and what it proposes counts only once the plugins have accepted it.
namespace usher::explain {

/// Pods, each with its node.
using pod_places = std::vector<std::pair<model::pod_ptr, std::string>>;

/// So that an answer does not depend on the order in which pods have come.
std::string first_name_of(const pod_places& pods);

/// One thing that somebody could do.
struct edit {
  std::string text; ///< An order, such as `uncordon n1`.
  double cost = 1;  ///< 1 is a small change to the pod, and 2 is one to the cluster.
  std::function<void(model::pod&, sandbox&)>
    make; ///< Null if it cannot be done, as for moving a DaemonSet's pod.
  bool is_to_pod = false;
  bool moves_pods = false;

  static edit to_pod(std::string text, double cost, std::function<void(model::pod&)> change);
  static edit to_node(std::string text, const std::string& node, std::function<void(model::node&)> change);
  static edit moving(pod_places pods);
};

struct obstacle {
  std::string kind;       ///< The same for every node that fails in this way.
  std::string detail;     ///< Such as `needs 2 CPU, 1.4 free`.
  std::vector<edit> ways; ///< Each may remove it.
  double gap = 1;         ///< Lower is closer to passing.
  std::string plugin;
  std::string reason; ///< In kube-scheduler's words.
};

using obstacles = std::vector<obstacle>;

/// What a describer is about. All of it outlives the describer.
struct inquiry {
  const model::pod& pod;
  const plugins::node_table& cluster;
  const plugins::plugin& rule;

  /// The pods on a node, with the nominees that this pod has to make way for.
  std::vector<model::pod_ptr> rivals_on(const plugins::node_info& node) const;
  /// Those among them that pass a test.
  pod_places rivals_with(const plugins::node_info& node,
                         const std::function<bool(const model::pod&)>& test) const;
};

/// If it finds nothing, the plugin's own reasons are shown.
using describer = std::function<obstacles(const plugins::node_info&, const plugins::verdict&)>;

// In node_rules.cpp.
describer describe_cordon(const inquiry& about);
describer describe_taints(const inquiry& about);
describer describe_node_affinity(const inquiry& about);
describer describe_declared_features(const inquiry& about);
// In room.cpp.
describer describe_resources(const inquiry& about);
describer describe_ports(const inquiry& about);
// In relations.cpp.
describer describe_spread(const inquiry& about);
describer describe_pod_affinity(const inquiry& about);
// In claims.cpp.
describer describe_volume_binding(const inquiry& about);
describer describe_volume_zone(const inquiry& about);
describer describe_volume_limits(const inquiry& about);
describer describe_volume_restrictions(const inquiry& about);
describer describe_devices(const inquiry& about);
/// For a PreFilter's refusal: the claims that are missing or not bound.
obstacles describe_unusable_claims(const inquiry& about);

} // namespace usher::explain
