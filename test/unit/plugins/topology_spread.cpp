#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::topology_spread_suite {
namespace {

constexpr auto zone = "topology.kubernetes.io/zone";
constexpr auto host = "kubernetes.io/hostname";

a_node node_in(std::string_view name) {
  return a_node{name}.labels(fmt::format("{}: {}, {}: {}", host, name, zone, name.front()));
}

/// Zone a has two nodes, b and c one each, and one node has no zone.
std::vector<model::node_ptr> nodes() {
  return {node_in("a1"), node_in("a2"), node_in("b1"),
          node_in("c1").spec("taints: [{key: closed, effect: NoSchedule}]"),
          a_node{"x1"}.labels(fmt::format("{}: x1", host))};
}

a_pod web(std::string_view name = "pod") {
  return a_pod{name}.labels("app: web").spec("tolerations: [{key: closed, operator: Exists}]");
}

std::string by(std::string_view key, std::string_view when, std::string_view more = "maxSkew: 1") {
  return fmt::format(
    "topologyKey: {}, whenUnsatisfiable: {}, labelSelector: {{matchLabels: {{app: web}}}}, {}", key, when,
    more);
}

a_pod hard(std::string_view more = "maxSkew: 1") {
  return web().spreads(by(zone, "DoNotSchedule", more));
}

} // namespace

TEST(a hard constraint bounds how far a domain may be above the emptiest) {
  struct row {
    std::string name;
    std::vector<model::pod_ptr> placed;
    model::pod_ptr pod;
    std::string fitting;
  };
  const auto in_a = web("1").on("a1");
  const auto in_b = web("2").on("b1");
  const auto in_c = web("3").on("c1");
  const auto intolerant = [](const a_pod& pod) { return pod.spec("tolerations: []"); };
  const auto only_ab = [](const a_pod& pod) {
    return pod.spec(fmt::format(
      "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: "
      "{{nodeSelectorTerms: [{{matchExpressions: [{{key: {}, operator: NotIn, values: [c]}}]}}]}}}}}}",
      zone));
  };
  const std::vector<row> rows{
    {"a node without the key never fits", {}, hard(), "a1 a2 b1 c1"},
    {"the whole zone is counted", {in_a}, hard(), "b1 c1"},
    {"a wider skew", {in_a}, hard("maxSkew: 2"), "a1 a2 b1 c1"},
    {"the emptiest has one", {in_a, in_b, in_c}, hard(), "a1 a2 b1 c1"},
    {"too few domains count as an empty one", {in_a, in_b, in_c}, hard("maxSkew: 1, minDomains: 4"), ""},
    {"a pod that its selector misses adds nothing", {in_a}, hard().labels("app: db"), "a1 a2 b1 c1"},
    {"another namespace", {in_a.in("team")}, hard(), "a1 a2 b1 c1"},
    {"a terminating pod", {in_a.terminating()}, hard(), "a1 a2 b1 c1"},
    {"a pod whose node is gone", {web("1").on("a9")}, hard(), "a1 a2 b1 c1"},
    {"matchLabelKeys",
     {in_a.labels("rev: '1'"), in_b.labels("rev: '2'")},
     hard("maxSkew: 1, matchLabelKeys: [rev, absent]").labels("rev: '2'"),
     "a1 a2 c1"},
    {"a tainted zone is a domain", {in_a, in_b}, intolerant(hard()), ""},
    {"unless taints are honoured",
     {in_a, in_b},
     intolerant(hard("maxSkew: 1, nodeTaintsPolicy: Honor")),
     "a1 a2 b1"},
    {"a zone that the pod rules out is none", {in_a, in_b}, only_ab(hard()), "a1 a2 b1"},
    {"unless its affinity is ignored",
     {in_a, in_b},
     only_ab(hard("maxSkew: 1, nodeAffinityPolicy: Ignore")),
     ""},
    {"a node needs every key to be a domain for any",
     {in_a, web("4").on("a2"), in_b, in_c},
     web().spreads(by(host, "DoNotSchedule") + "}, {" + by(zone, "DoNotSchedule", "maxSkew: 9")),
     "a1 a2 b1 c1"},
    {"an empty selector counts no pod",
     {in_a},
     web().spreads("maxSkew: 1, topologyKey: " + std::string{zone} +
                   ", whenUnsatisfiable: DoNotSchedule, labelSelector: {}"),
     "a1 a2 b1 c1"},
    {"a nominee counts on its own node", {web("1").nominated_to("a1")}, hard(), "a2 b1 c1"},
    {"and may lift the emptiest domain there", {in_a, in_b, web("3").nominated_to("c1")}, hard(), "c1"},
  };
  for (const auto& [name, placed, pod, fitting] : rows) {
    const story told{name};
    CHECK_EQUAL(judge{nodes(), placed}.fitting(pod), fitting);
  }
}

TEST(a soft constraint prefers the emptier domains and gives nothing to a node without the key) {
  const judge cluster{nodes(), {web("1").on("a1"), web("2").on("a1"), web("3").on("b1")}};
  // Three zones weigh ln 5, so the raw scores are 3, 3, 2 and 0. Five hosts weigh ln 7: 4, 0, 2, 0 and 0.
  CHECK_EQUAL(cluster.scores(web().spreads(by(zone, "ScheduleAnyway")), "PodTopologySpread"),
              {0, 0, 33, 100, 0});
  CHECK_EQUAL(cluster.scores(web().spreads(by(host, "ScheduleAnyway")), "PodTopologySpread"),
              {0, 100, 50, 100, 100});
  CHECK_EQUAL(cluster.scores(web().spreads(by(zone, "ScheduleAnyway", "maxSkew: 8")), "PodTopologySpread"),
              {70, 70, 80, 100, 0});
  CHECK_EQUAL(cluster.scores(web(), "PodTopologySpread"), {});
}

TEST(the defaults count the pods that the Services and the controller select) {
  const auto profiles =
    profile_of(fmt::format(R"(pluginConfig: [{{name: PodTopologySpread, args: {{defaultingType: List,
    defaultConstraints: [{{maxSkew: 1, topologyKey: {}, whenUnsatisfiable: DoNotSchedule}}]}}}}])",
                           zone));
  const auto owned = [](std::string_view kind, std::string_view version = "apps/v1", bool controller = true) {
    return web()
      .labels("rev: '2'")
      .with(fmt::format(
        "metadata: {{ownerReferences: [{{apiVersion: {}, kind: {}, name: web, controller: {}}}]}}", version,
        kind, controller));
  };
  const auto service = an_object("Service", "web", "spec: {selector: {app: web}}");
  const auto set = [](std::string_view kind) {
    return an_object(kind, "web", "spec: {selector: {matchLabels: {rev: '2'}}}");
  };
  struct row {
    std::string name;
    std::vector<model::object_ptr> objects;
    model::pod_ptr pod;
    std::string fitting;
  };
  const std::vector<row> rows{
    {"neither", {}, owned("ReplicaSet"), "a1 a2 b1 c1 x1"},
    {"a Service", {service}, web(), "c1"},
    {"a Service for other pods", {service}, web().labels("app: db"), "a1 a2 b1 c1 x1"},
    {"a Service without a selector", {an_object("Service", "web")}, web(), "a1 a2 b1 c1 x1"},
    {"a ReplicaSet", {set("ReplicaSet")}, owned("ReplicaSet"), "a1 a2"},
    {"a StatefulSet", {set("StatefulSet")}, owned("StatefulSet"), "a1 a2"},
    {"a ReplicationController",
     {an_object("ReplicationController", "web", "spec: {selector: {rev: '2'}}")},
     owned("ReplicationController", "v1"),
     "a1 a2"},
    {"both together", {service, set("ReplicaSet")}, owned("ReplicaSet"), "a1 a2 c1"},
    {"an owner that is no controller",
     {set("ReplicaSet")},
     owned("ReplicaSet", "apps/v1", false),
     "a1 a2 b1 c1 x1"},
    {"a namesake in another API",
     {set("StatefulSet")},
     owned("StatefulSet", "apps.kruise.io/v1"),
     "a1 a2 b1 c1 x1"},
    {"any constraint of its own", {service}, web().spreads(by(host, "ScheduleAnyway")), "a1 a2 b1 c1 x1"},
  };
  const std::vector<model::pod_ptr> placed{web("1").on("a1").labels("rev: '1'"),
                                           web("2").on("b1").labels("rev: '2'"),
                                           a_pod{"3"}.on("c1").labels("rev: '2'")};
  for (const auto& [name, objects, pod, fitting] : rows) {
    const story told{name};
    CHECK_EQUAL(judge{nodes(), placed, profiles, objects}.fitting(pod), fitting);
  }
}

TEST(the system defaults also score a node that has no zone) {
  const judge cluster{nodes(),
                      {web("1").on("a1")},
                      profile_of(),
                      {an_object("Service", "web", "spec: {selector: {app: web}}")}};
  // ln 7 + 2 and ln 6 + 4 for the host and the zone of that pod, so the raw scores are 10, 8, 6, 6 and 2.
  CHECK_EQUAL(cluster.scores(web(), "PodTopologySpread"), {20, 40, 60, 60, 100});
}

} // namespace usher::test::topology_spread_suite
