#include "usher/explain/sandbox/node_copy.hpp"

#include "usher/test/support/builders.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::node_copy_suite {

TEST(a new node has the taints of its pool and none of the state of its model) {
  const std::vector<std::pair<std::string, bool>> rows{
    {"dedicated", true},
    {"node.kubernetes.io/role", true},
    {"node-role.kubernetes.io/control-plane", true},
    {"kubernetes.azure.com/scalesetpriority", true},
    {"cloud.google.com/gke-spot", true},
    {"nvidia.com/gpu", true},
    {"node.kubernetes.io/unschedulable", false},
    {"node.kubernetes.io/unreachable", false},
    {"node.cloudprovider.kubernetes.io/shutdown", false},
    {"node.cloudprovider.kubernetes.io/uninitialized", false},
    {"node.cilium.io/agent-not-ready", false},
    {"efs.csi.aws.com/agent-not-ready", false},
    {"DeletionCandidateOfClusterAutoscaler", false},
    {"startup-taint.cluster-autoscaler.kubernetes.io/gpu", false},
    {"karpenter.sh/disrupted", false},
    {"karpenter.sh/unregistered", false},
    {"aws-node-termination-handler/rebalance-recommendation", false},
    {"weave.works/kured-node-reboot", false},
    {"node.cluster.x-k8s.io/outdated-revision", false}};
  for (const auto& [key, is_kept] : rows) {
    const story told{key};
    const model::node_ptr original =
      a_node{}.spec(fmt::format("taints: [{{key: {}, effect: NoSchedule}}]", key));
    CHECK_EQUAL(explain::new_node_like(*original, "new")->taints.size(), is_kept ? 1U : 0U);
  }
}

TEST(a new node has the labels of its pool and its own name) {
  constexpr auto balancers = "node.kubernetes.io/exclude-from-external-load-balancers";
  const auto copy_of = [](const model::node_ptr& original) {
    return *explain::new_node_like(*original, "new");
  };
  const auto fresh = [](std::string_view labels) { return *model::node_ptr{a_node{"new"}.labels(labels)}; };
  const auto pool = a_node{"gpu"}.labels("kubernetes.io/hostname: short, host: gpu, pool: gpu");
  const auto wanted = fresh("kubernetes.io/hostname: new, host: new, pool: gpu");
  CHECK(copy_of(pool.spec("unschedulable: true")) == wanted);
  CHECK(copy_of(pool.labels("aws-node-termination-handler/spot-itn: abc")) == wanted);
  CHECK(copy_of(pool.labels(fmt::format("{}: karpenter", balancers))) == wanted);
  const auto control = fmt::format("{}: '', node.kubernetes.io/role: master", balancers);
  CHECK(copy_of(a_node{}.labels(control)) == fresh(control));
}

} // namespace usher::test::node_copy_suite
