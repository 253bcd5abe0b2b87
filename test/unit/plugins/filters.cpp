#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::filters_suite {
namespace {

struct row {
  std::string name;
  model::pod_ptr pod;
  std::string objection;
};

void check(const judge& cluster, const std::vector<row>& rows) {
  for (const auto& [name, pod, objection] : rows) {
    const story told{name};
    CHECK_EQUAL(cluster.objection(pod), objection);
  }
}

a_pod tolerating(std::string_view toleration) {
  return a_pod{}.spec(fmt::format("tolerations: [{{{}}}]", toleration));
}

std::string requiring(std::string_view terms) {
  return fmt::format("{{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{}]}}}}",
                     terms);
}

a_pod with_terms(std::string_view terms) {
  return a_pod{}.spec(fmt::format("affinity: {{nodeAffinity: {}}}", requiring(terms)));
}

a_pod matching(std::string_view key, std::string_view op, std::string_view values = {}) {
  return with_terms(
    fmt::format("{{matchExpressions: [{{key: {}, operator: {}, values: [{}]}}]}}", key, op, values));
}

} // namespace

TEST(NodeUnschedulable keeps pods off a cordoned node) {
  check(judge{{a_node{}.spec("unschedulable: true")}},
        {{"a plain pod", a_pod{}, "node(s) were unschedulable"},
         {"one that tolerates the cordon",
          tolerating("key: node.kubernetes.io/unschedulable, operator: Exists"), "fits"}});
}

TEST(NodeName keeps a pod to the node that it names) {
  check(judge{{a_node{"n1"}}},
        {{"that node", a_pod{}.on("n1"), "fits"},
         {"another", a_pod{}.on("n2"), "node(s) didn't match the requested node name"}});
}

TEST(TaintToleration needs every hard taint tolerated) {
  const std::string no = "node(s) had untolerated taint(s)";
  const model::decode_options numeric{.numeric_tolerations = true};
  check(judge{{a_node{}.spec(
          "taints: [{key: tier, value: '5', effect: NoExecute}, {key: x, effect: PreferNoSchedule}]")}},
        {{"no toleration", a_pod{}, no},
         {"key and value", tolerating("key: tier, value: '5'"), "fits"},
         {"another value", tolerating("key: tier, value: '6'"), no},
         {"any value", tolerating("key: tier, operator: Exists"), "fits"},
         {"any key", tolerating("operator: Exists"), "fits"},
         {"another effect", tolerating("operator: Exists, effect: NoSchedule"), no},
         {"Gt without its gate", tolerating("key: tier, operator: Gt, value: '4'"), no},
         {"Gt", tolerating("key: tier, operator: Gt, value: '4'").decoded(numeric), "fits"},
         {"Lt", tolerating("key: tier, operator: Lt, value: '5'").decoded(numeric), no}});
}

TEST(NodeAffinity needs the selector and one term) {
  const std::string no = "node(s) didn't match Pod's node affinity/selector";
  check(
    judge{{a_node{"n1"}.labels("zone: a, rank: '10'")}},
    {{"a selector", a_pod{}.spec("nodeSelector: {zone: a}"), "fits"},
     {"all of a selector", a_pod{}.spec("nodeSelector: {zone: a, disk: ssd}"), no},
     {"an empty value is not absence", a_pod{}.spec("nodeSelector: {disk: ''}"), no},
     {"In", matching("zone", "In", "b, a"), "fits"},
     {"NotIn", matching("zone", "NotIn", "a"), no},
     {"NotIn on an absent key", matching("disk", "NotIn", "ssd"), "fits"},
     {"Exists", matching("disk", "Exists"), no},
     {"DoesNotExist", matching("disk", "DoesNotExist"), "fits"},
     {"Gt compares numbers", matching("rank", "Gt", "'9'"), "fits"},
     {"Lt is strict", matching("rank", "Lt", "'10'"), no},
     {"Gt on a word", matching("zone", "Gt", "'0'"), no},
     {"a malformed term", matching("disk", "NotIn"), no},
     {"an empty term", with_terms("{}"), no},
     {"no term", with_terms(""), no},
     {"the second term", with_terms("{}, {matchExpressions: [{key: zone, operator: Exists}]}"), "fits"},
     {"both selector and term", matching("zone", "Exists").spec("nodeSelector: {zone: b}"), no},
     {"another node by name", with_terms("{matchFields: [{key: metadata.name, operator: In, values: [n2]}]}"),
      "node(s) didn't satisfy plugin(s) [NodeAffinity]"}});
}

TEST(addedAffinity applies to every pod of the profile) {
  const judge cluster{
    {a_node{"n1"}, a_node{"n2"}.labels("pool: batch")},
    {},
    profile_of(fmt::format("pluginConfig: [{{name: NodeAffinity, args: {{addedAffinity: {}}}}}]",
                           requiring("{matchExpressions: [{key: pool, operator: Exists}]}")))};
  CHECK_EQUAL(cluster.decide(a_pod{}), "n2");
  CHECK_EQUAL(cluster.objection(a_pod{}), "node(s) didn't match scheduler-enforced node affinity");
}

TEST(NodePorts clash only when port protocol and address overlap) {
  const std::string no = "node(s) didn't have free ports for the requested pod ports";
  const auto wanting = [](std::string_view port) {
    return a_pod{}.container(fmt::format("ports: [{{{}}}]", port));
  };
  check(
    judge{{a_node{}},
          {a_pod{"old"}.on("node").container("ports: [{hostPort: 80, hostIP: 10.0.0.1}, {hostPort: 443}]")}},
    {{"the same address", wanting("hostPort: 80, hostIP: 10.0.0.1"), no},
     {"another address", wanting("hostPort: 80, hostIP: 10.0.0.2"), "fits"},
     {"every address", wanting("hostPort: 80, hostIP: 0.0.0.0"), no},
     {"one address of a wildcard", wanting("hostPort: 443, hostIP: 10.0.0.2"), no},
     {"another protocol", wanting("hostPort: 443, protocol: UDP"), "fits"},
     {"no host port", wanting("containerPort: 443"), "fits"},
     {"an init container's", a_pod{}.spec("initContainers: [{ports: [{hostPort: 443}]}]"), "fits"},
     {"a sidecar's", a_pod{}.spec("initContainers: [{restartPolicy: Always, ports: [{hostPort: 443}]}]"),
      no}});
}

TEST(NodeResourcesFit names every shortfall) {
  check(
    judge{{a_node{}.offers("example.com/gpu: 1")}, {a_pod{"old"}.on("node").requests("cpu: 3, memory: 9Gi")}},
    {{"exactly what is left", a_pod{}.requests("cpu: 1"), "fits"},
     {"a little more", a_pod{}.requests("cpu: 1001m"), "Insufficient cpu"},
     {"nothing of what is overcommitted", a_pod{}.requests("memory: 0"), "fits"},
     {"several", a_pod{}.requests("cpu: 2, memory: 1, ephemeral-storage: 1, example.com/gpu: 2"),
      "Insufficient cpu, Insufficient memory, Insufficient ephemeral-storage, Insufficient example.com/gpu"},
     {"more than 64 bits hold", a_pod{}.requests("cpu: '1e30'"), "Insufficient cpu"}});
  check(judge{{a_node{}.offers("pods: 1")}, {a_pod{"old"}.on("node")}},
        {{"a full node", a_pod{}, "Too many pods"}});
}

TEST(NodeResourcesFit ignores only extended resources) {
  check(judge{{a_node{}},
              {},
              profile_of("pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [a.io/x, cpu], "
                         "ignoredResourceGroups: [b.io]}}]")},
        {{"by name and by group", a_pod{}.requests("a.io/x: 1, b.io/z: 1"), "fits"},
         {"another of that domain", a_pod{}.requests("a.io/z: 1"), "Insufficient a.io/z"},
         {"cpu", a_pod{}.requests("cpu: 5"), "Insufficient cpu"}});
}

TEST(a vast pod that leaves frees exactly its own room) {
  plugins::node_info node;
  node.add({a_pod{"small"}.requests("memory: 1Ki")});
  node.add({a_pod{"vast"}.requests("memory: 8Ei")});
  CHECK_EQUAL(node.used.request.memory, model::boundless);
  node.remove("vast");
  CHECK_EQUAL(node.used.request.memory, 1024);
}

TEST(VolumeRestrictions lets pods share a disk only where its kind allows) {
  const auto mounting = [](std::string_view volume) {
    return a_pod{}.spec(fmt::format("volumes: [{{{}}}]", volume));
  };
  const std::string taken = "node(s) had no available disk";
  const auto holder = a_pod{"holder"}.on("node").spec(R"(volumes: [
    {awsElasticBlockStore: {volumeID: a, readOnly: true}}, {gcePersistentDisk: {pdName: a, readOnly: true}},
    {iscsi: {iqn: a}}, {rbd: {image: a, monitors: [m1, m2]}}])");
  check(judge{{a_node{}}, {holder}, profile_of("plugins: {filter: {disabled: [{name: NodeVolumeLimits}]}}")},
        {{"EBS is never shared", mounting("awsElasticBlockStore: {volumeID: a, readOnly: true}"), taken},
         {"another volume", mounting("awsElasticBlockStore: {volumeID: b}"), "fits"},
         {"both read", mounting("gcePersistentDisk: {pdName: a, readOnly: true}"), "fits"},
         {"the newcomer writes", mounting("gcePersistentDisk: {pdName: a}"), taken},
         {"the holder writes", mounting("iscsi: {iqn: a, readOnly: true}"), taken},
         {"one monitor in common", mounting("rbd: {pool: rbd, image: a, monitors: [m2, m3]}"), taken},
         {"none in common", mounting("rbd: {image: a, monitors: [m3]}"), "fits"},
         {"another pool", mounting("rbd: {pool: other, image: a, monitors: [m1]}"), "fits"}});
}

TEST(a constraint is left unchecked only if its filter is off) {
  const auto objection = [](std::string_view point, std::string_view constraint) {
    return judge{
      {a_node{}}, {}, profile_of(fmt::format("plugins: {{{}: {{disabled: [{{name: '*'}}]}}}}", point))}
      .objection(a_pod{}.spec(constraint));
  };
  const auto* spread =
    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: absent, whenUnsatisfiable: DoNotSchedule}]";
  for (const auto* constraint : {"volumes: [{ephemeral: {}}]", "resourceClaims: [{name: gpu}]", spread}) {
    const story told{constraint};
    CHECK(objection("preFilter", constraint) != "fits");
  }
  CHECK_EQUAL(objection("filter", spread), "fits");
}

TEST(after a refusal by PreFilter the message ends as that of kube-scheduler does) {
  CHECK_EQUAL(judge{{a_node{}}}.decide(a_pod{}.spec("volumes: [{persistentVolumeClaim: {claimName: data}}]")),
              R"(0/1 nodes are available: persistentvolumeclaim "data" not found. not found)");
}

TEST(the message counts nodes by reason and sorts as text) {
  std::vector<model::node_ptr> nodes;
  nodes.reserve(12);
  for (int i = 0; i < 12; ++i)
    nodes.push_back(a_node{fmt::format("n{}", i)}.spec(i < 2 ? "unschedulable: true" : ""));
  CHECK_EQUAL(judge{nodes}.decide(a_pod{}.requests("cpu: 5")),
              "0/12 nodes are available: 10 Insufficient cpu, 2 node(s) were unschedulable. no new claims to "
              "deallocate, "
              "preemption: 0/12 nodes are available: 12 Preemption is not helpful for scheduling.");
  CHECK_EQUAL(judge{{}}.decide(a_pod{}), "no nodes available to schedule pods");
}

} // namespace usher::test::filters_suite
