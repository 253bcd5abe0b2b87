#include "usher/model/taint_meaning.hpp"

#include <algorithm>
#include <array>

namespace usher::model {
namespace {

struct known_key {
  std::string_view pattern; ///< A `*` at either end stands for any text.
  taint_meaning meaning;

  bool matches(std::string_view key) const {
    return pattern.starts_with('*') ? key.ends_with(pattern.substr(1))
           : pattern.ends_with('*') ? key.starts_with(pattern.substr(0, pattern.size() - 1))
                                    : key == pattern;
  }
};

/// The first that matches counts.
constexpr auto known_keys = [] {
  using enum taint_meaning;
  return std::to_array<known_key>({
    {"node.kubernetes.io/unschedulable", cordon},

    {"node.kubernetes.io/not-ready", bad_state},
    {"node.kubernetes.io/unreachable", bad_state},
    {"node.kubernetes.io/memory-pressure", bad_state},
    {"node.kubernetes.io/disk-pressure", bad_state},
    {"node.kubernetes.io/pid-pressure", bad_state},
    {"node.kubernetes.io/network-unavailable", bad_state},
    {"node.kubernetes.io/out-of-disk", bad_state},
    {"node.alpha.kubernetes.io/notReady", bad_state},
    {"node.alpha.kubernetes.io/unreachable", bad_state},
    {"status-taint.cluster-autoscaler.kubernetes.io/*", bad_state},

    {"node.kubernetes.io/out-of-service", going_away},
    {"node.kubernetes.io/shutdown", going_away},
    {"node.cloudprovider.kubernetes.io/shutdown", going_away},
    {"ToBeDeletedByClusterAutoscaler", going_away},
    {"karpenter.sh/disrupted", going_away},
    {"karpenter.sh/disruption", going_away},
    {"aws-node-termination-handler/*", going_away},
    {"aks-node-termination-handler/*", going_away},
    {"cloud.google.com/impending-node-termination", going_away},
    {"cloud.google.com/active-node-maintenance", going_away},
    {"cloud.google.com/maintenance-window-started", going_away},
    {"autoscaling.cast.ai/draining", going_away},
    {"medik8s.io/drain", going_away},
    {"medik8s.io/remediation", going_away},
    {"kubevirt.io/drain", going_away},

    {"DeletionCandidateOfClusterAutoscaler", may_go_away},
    {"node.cluster.x-k8s.io/outdated-revision", may_go_away},
    {"deployment.machine.sapcloud.io/prefer-no-schedule", may_go_away},
    {"weave.works/kured*", may_go_away},
    {"kured.dev/*", may_go_away},
    {"UpdateInProgress", may_go_away},

    {"node.cloudprovider.kubernetes.io/uninitialized", starting},
    {"node.cluster.x-k8s.io/uninitialized", starting},
    {"karpenter.sh/unregistered", starting},
    {"startup-taint.cluster-autoscaler.kubernetes.io/*", starting},
    {"ignore-taint.cluster-autoscaler.kubernetes.io/*", starting},
    {"readiness.k8s.io/*", starting},
    {"*-not-ready",
     starting}, // Such as `node.cilium.io/agent-not-ready` and `ebs.csi.aws.com/agent-not-ready`.
    {"*/not-ready", starting}, // Such as `cni.istio.io/not-ready`.
  });
}();

/// Control planes have it for good. Others get it as they are drained, often with the drainer's name.
constexpr std::string_view out_of_balancers = "node.kubernetes.io/exclude-from-external-load-balancers";

taint_meaning meaning_of_key(std::string_view key) {
  const auto* found = std::ranges::find_if(known_keys, [&](const auto& each) { return each.matches(key); });
  return found != known_keys.end() ? found->meaning : taint_meaning::lasting;
}

taint_meaning meaning_of_label(const label& mark) {
  if (mark.key == out_of_balancers &&
      (mark.value == "karpenter" || mark.value == "aws-node-termination-handler"))
    return taint_meaning::going_away;
  // This one says which nodes the handler looks after.
  return mark.key == "aws-node-termination-handler/managed" ? taint_meaning::lasting
                                                            : meaning_of_key(mark.key);
}

} // namespace

taint_meaning meaning_of(const taint& mark) {
  // EKS marks so the nodes that an update of their group is about to replace.
  if (mark.key == "eks.amazonaws.com/nodegroup" && mark.value == "unschedulable")
    return taint_meaning::going_away;
  return meaning_of_key(mark.key);
}

bool is_temporary(const label& mark, const node& on) {
  return meaning_of_label(mark) != taint_meaning::lasting ||
         (mark.key == out_of_balancers && is_going_away(on) &&
          find_label(on.labels, "node-role.kubernetes.io/control-plane") == nullptr);
}

bool is_going_away(const node& candidate) {
  const bool is_cordoned =
    candidate.unschedulable || std::ranges::count(candidate.taints, taint_meaning::cordon, meaning_of) > 0;
  const auto says_so = [&](taint_meaning meaning) {
    return meaning == taint_meaning::going_away || (meaning == taint_meaning::may_go_away && is_cordoned);
  };
  return std::ranges::any_of(candidate.taints, says_so, meaning_of) ||
         std::ranges::any_of(candidate.labels, says_so, meaning_of_label);
}

} // namespace usher::model
