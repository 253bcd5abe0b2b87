// The Policy file, and the plugins that only it had.
#include "usher/config/policy.hpp"

#include "usher/config/policy_names.hpp"
#include "usher/config/profiles.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/format.h>

namespace usher::test::policy_suite {
namespace {

using plugins::extension_point;

config::configuration policy_of(std::string_view fields) {
  config::configuration result;
  apply_policy(
    config::translate_policy(document{fmt::format("{{kind: Policy, apiVersion: v1, {}}}", fields)}.root()),
    result);
  return result;
}

plugins::profiles_ptr profiles_of(std::string_view fields) {
  return build_profiles(policy_of(fields), plugins::built_in_plugins({}), {});
}

std::string plugins_at(extension_point point, std::string_view fields) {
  const auto profiles = profiles_of(fields);
  const auto& profile = profiles->all.front();
  strings names;
  for (const auto& each : profile.at(point))
    names.push_back(profile.name_of(each.id) +
                    (point == extension_point::score ? fmt::format(":{}", each.weight) : ""));
  return fmt::to_string(fmt::join(names, " "));
}

plugins::profiles_ptr with_priority(std::string_view entry) {
  return profiles_of(fmt::format("priorities: [{{weight: 1, {}}}]", entry));
}

model::node_ptr a_node_with(std::string_view name, std::string_view condition, std::string_view status) {
  return a_node{name}.with(
    fmt::format("status: {{conditions: [{{type: {}, status: '{}'}}]}}", condition, status));
}

a_pod web(std::string_view name) {
  return a_pod{name}.labels("app: web");
}

model::object_ptr web_service() {
  return an_object("Service", "web", "spec: {selector: {app: web}}");
}

std::vector<model::node_ptr> racks() {
  return {a_node{"a1"}.labels("topology.kubernetes.io/zone: a, rack: a"),
          a_node{"a2"}.labels("topology.kubernetes.io/zone: a, rack: a"),
          a_node{"b1"}.labels("topology.kubernetes.io/zone: b, rack: b"), a_node{"none"}};
}

} // namespace

TEST(an absent list means the defaults and an empty one only what is mandatory) {
  CHECK_EQUAL(
    plugins_at(extension_point::filter, ""),
    "NodeUnschedulable NodeResourcesFit NodeName NodePorts NodeAffinity VolumeRestrictions TaintToleration "
    "NodeVolumeLimits VolumeBinding VolumeZone PodTopologySpread InterPodAffinity DynamicResources "
    "Coscheduling VolcanoGangs");
  CHECK_EQUAL(plugins_at(extension_point::score, "priorities: null"),
              "ImageLocality:1 InterPodAffinity:1 NodeAffinity:1 NodePreferAvoidPods:10000 "
              "NodeResourcesBalancedAllocation:1 "
              "NodeResourcesFit:1 PodTopologySpread:2 SelectorSpread:1 TaintToleration:1");
  CHECK_EQUAL(plugins_at(extension_point::filter, "predicates: []"),
              "NodeUnschedulable TaintToleration DynamicResources Coscheduling VolcanoGangs");
  CHECK_EQUAL(plugins_at(extension_point::pre_filter, "predicates: []"),
              "DynamicResources Coscheduling VolcanoGangs FairQueues");
  CHECK_EQUAL(plugins_at(extension_point::score, "priorities: []"), "");
  CHECK_EQUAL(plugins_at(extension_point::post_filter, "predicates: [], priorities: []"),
              "DynamicResources DefaultPreemption");
}

TEST(predicates run in a fixed order) {
  CHECK_EQUAL(
    plugins_at(extension_point::filter,
               "predicates: [{name: MatchInterPodAffinity}, {name: CheckNodeDiskPressure}, "
               "{name: PodFitsResources}, {name: PodFitsHost}, {name: CheckNodeCondition}]"),
    "CheckNodeCondition NodeUnschedulable NodeName NodeResourcesFit TaintToleration CheckNodeDiskPressure "
    "InterPodAffinity DynamicResources Coscheduling VolcanoGangs");
}

TEST(every name gives its plugin) {
  for (const auto& [name, plugin, used] : config::policy_names::predicates)
    CHECK_CONTAINS(plugins_at(extension_point::filter, fmt::format("predicates: [{{name: {}}}]", name)),
                   plugin);
  for (const auto& [name, plugin, weight] : config::policy_names::priorities) {
    const story told{name};
    const auto scores = plugins_at(
      extension_point::score, fmt::format("predicates: [], priorities: [{{name: {}, weight: 7}}]", name));
    const bool is_strategy = name == "MostRequestedPriority" || name == "RequestedToCapacityRatioPriority";
    CHECK_EQUAL(scores, plugin.empty() ? "" : fmt::format("{}:7", is_strategy ? "NodeResourcesFit" : plugin));
  }
}

TEST(strategies can be combined) {
  const judge cluster{{a_node{}}, {}, profiles_of(R"(priorities: [{name: LeastRequestedPriority, weight: 1},
    {name: MostRequestedPriority, weight: 2}, {name: any, weight: 3, argument: {requestedToCapacityRatioArguments:
      {shape: [{utilization: 0, score: 0}, {utilization: 50, score: 10}], resources: [{name: cpu}]}}}])")};
  CHECK_EQUAL(cluster.rank(a_pod{}.requests("cpu: 1, memory: 2Gi")).feasible.at(0).total,
              75 + 2 * 25 + 3 * 50);
}

TEST(a mistake is refused with its place) {
  for (
    const auto& [fields, message] : std::vector<std::pair<std::string, std::string>>{
      {"predicates: [{name: PodFitsResource}]",
       R"(predicates[0].name: "PodFitsResource" is not a known predicate; did you mean "PodFitsResources"?)"},
      {"priorities: [{name: EqualPriority}]", "priorities[0].weight: is missing"},
      {"priorities: [{name: EqualPriority, weight: 0}]", "priorities[0].weight: 0 is out of range"},
      {"predicate: []", R"(predicate: unknown field; did you mean "predicates"?)"},
      {"predicates: [{name: a, argument: {labelsPresence: {}, serviceAffinity: {}}}]",
       "predicates[0].argument: has more than one"},
      {"predicates: [{name: a, argument: {labelsPresence: {labels: [k], presence: true}}}, {name: b, "
       "argument: {labelsPresence: {labels: [k]}}}]",
       R"(predicates[1].argument.labelsPresence.labels[0]: "k" is to be both present and absent)"},
      {"priorities: [{name: a, weight: 1, argument: {labelPreference: {label: a}}}, {name: b, weight: 2, "
       "argument: {labelPreference: {label: b}}}]",
       "priorities[1].weight: differs from that of an earlier entry"},
      {"priorities: [{name: a, weight: 1, argument: {requestedToCapacityRatioArguments: {}}}]",
       "requestedToCapacityRatioArguments.shape: needs at least one point"},
      {"extenders: [{urlPrefix: u, filterverbs: f}]",
       R"(extenders[0].filterverbs: unknown field; did you mean "filterVerb"?)"},
      {"hardPodAffinitySymmetricWeight: 101", "hardPodAffinitySymmetricWeight: 101 is out of range"}})
    CHECK_CONTAINS(refusal_of([&, &fields = fields] { policy_of(fields); }), message);
}

TEST(extenders have their old spelling) {
  const auto extender = policy_of("extenders: [{URLPrefix: u, apiVersion: v1beta1, enableHttps: true, "
                                  "HTTPTimeout: 30000000000, TLSConfig: {Insecure: true}, "
                                  "managedresources: [{Name: a.io/b, IgnoredByScheduler: true}]}]")
                          .extenders.at(0);
  CHECK(extender.enables_https && extender.tls.value().insecure && extender.resources.at(0).is_ignored);
  CHECK_EQUAL(extender.timeout, std::chrono::seconds{30});
}

TEST(alwaysCheckAllPredicates gives every reason) {
  const std::vector<model::node_ptr> nodes{a_node{}.spec("unschedulable: true")};
  const auto pod = a_pod{}.requests("cpu: 5");
  CHECK_EQUAL(judge(nodes, {}, profiles_of("")).objection(pod), "node(s) were unschedulable");
  CHECK_EQUAL(judge(nodes, {}, profiles_of("alwaysCheckAllPredicates: true")).objection(pod),
              "node(s) were unschedulable, Insufficient cpu");
}

TEST(conditions keep pods off) {
  const auto profiles =
    profiles_of("predicates: [{name: CheckNodeCondition}, {name: CheckNodeMemoryPressure}, "
                "{name: CheckNodePIDPressure}, {name: CheckNodeDiskPressure}]");
  const auto tolerant = a_pod{}.spec("tolerations: [{operator: Exists}]");
  struct row {
    std::string condition, status;
    a_pod pod;
    std::string objection;
  };
  for (const auto& [condition, status, pod, objection] : std::vector<row>{
         {"Ready", "True", tolerant, "fits"},
         {"Ready", "Unknown", tolerant, "node(s) were not ready"},
         {"NetworkUnavailable", "False", tolerant, "fits"},
         {"NetworkUnavailable", "Unknown", tolerant, "node(s) had unavailable network"},
         {"MemoryPressure", "True", tolerant.spec("overhead: {cpu: 1}").requests("cpu: 0"),
          "node(s) had memory pressure"},
         {"MemoryPressure", "True", tolerant.container("resources: {limits: {memory: 1}}"), "fits"},
         {"PIDPressure", "True", tolerant, "node(s) had pid pressure"},
         {"DiskPressure", "Unknown", tolerant, "fits"},
         {"DiskPressure", "True", tolerant, "node(s) had disk pressure"}}) {
    const story told{fmt::format("{} {}", condition, status)};
    CHECK_EQUAL(
      judge({a_node_with("n", condition, status)}, {}, profiles).objection(pod.decoded(profiles->decoding)),
      objection);
  }
}

TEST(labels are required and preferred) {
  const auto fields = R"(predicates: [{name: a, argument: {labelsPresence: {labels: [rack], presence: true}}},
                                      {name: b, argument: {labelsPresence: {labels: [retired]}}}],
    priorities: [{name: c, weight: 2, argument: {labelPreference: {label: ssd, presence: true}}},
                 {name: d, weight: 2, argument: {labelPreference: {label: spot}}}])";
  const judge cluster{{a_node{"a"}, a_node{"b"}.labels("rack: r, retired: x"),
                       a_node{"c"}.labels("rack: r, spot: x"), a_node{"d"}.labels("rack: r"),
                       a_node{"e"}.labels("rack: r, ssd: x")},
                      {},
                      profiles_of(fields)};
  CHECK_EQUAL(cluster.objection(a_pod{}), "node(s) didn't have the requested labels");
  CHECK_EQUAL(cluster.scores(a_pod{}, "NodeLabel"), {0, 50, 100});
  CHECK_EQUAL(plugins_at(extension_point::score, fields), "NodeLabel:4");
}

TEST(SelectorSpread weighs zones twice as much as nodes) {
  const std::vector<model::pod_ptr> placed{web("1").on("a1"),
                                           web("2").on("a1"),
                                           web("3").on("a2"),
                                           web("4").on("b1"),
                                           web("5").on("b1").terminating(),
                                           web("6").on("none").in("other")};
  const judge cluster{racks(), placed, with_priority("name: SelectorSpreadPriority"), {web_service()}};
  // By node 0, 50, 50 and 100; by zone 0, 0 and 66.7.
  CHECK_EQUAL(cluster.scores(web("new"), "SelectorSpread"), {0, 16, 61, 100});
  CHECK_EQUAL(cluster.scores(a_pod{}, "SelectorSpread"), {100, 100, 100, 100});
  CHECK_EQUAL(
    cluster.scores(web("new").spreads("maxSkew: 1, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway"),
                   "SelectorSpread"),
    {});
  // Only the nodes that fit count.
  CHECK_EQUAL(
    cluster.scores(
      web("new").spec(
        "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
        "[{matchFields: [{key: metadata.name, operator: NotIn, values: [a1]}]}]}}}"),
      "SelectorSpread"),
    {0, 0, 100});
}

TEST(ServiceSpreading does not go by controllers) {
  const auto owned = web("new").with(
    "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rs, controller: true}]}");
  const auto scores = [&](std::string_view priority, std::string_view plugin,
                          const model::object_ptr& selector) {
    return judge{{a_node{"a"}, a_node{"b"}}, {web("1").on("a")}, with_priority(priority), {selector}}.scores(
      owned, plugin);
  };
  const auto controller = an_object("ReplicaSet", "rs", "spec: {selector: {matchLabels: {app: web}}}");
  CHECK_EQUAL(scores("name: SelectorSpreadPriority", "SelectorSpread", controller), {0, 100});
  CHECK_EQUAL(scores("name: ServiceSpreadingPriority", "ServiceSpreading", controller), {100, 100});
  CHECK_EQUAL(scores("name: ServiceSpreadingPriority", "ServiceSpreading", web_service()), {0, 100});
}

TEST(the pods of a Service stay together) {
  const auto profiles = profiles_of("predicates: [{name: a, argument: {serviceAffinity: {labels: [rack]}}}]");
  const judge cluster{racks(), {web("1").on("a2")}, profiles, {web_service()}};
  CHECK_EQUAL(cluster.fitting(web("new")), "a1 a2");
  CHECK_EQUAL(cluster.objection(web("new")), "node(s) didn't match service affinity");
  CHECK_EQUAL(cluster.fitting(web("new").spec("nodeSelector: {rack: b}")), "b1");
  CHECK_EQUAL(cluster.fitting(web("new").labels("version: two")), "a1 a2 b1 none");
  CHECK_EQUAL(judge(racks(), {web("1").on("a2")}, profiles).fitting(web("new")), "a1 a2 b1 none");
}

TEST(or keep apart) {
  const judge cluster{racks(),
                      {web("1").on("a1"), web("2").on("a1"), web("3").on("b1"), web("4").on("none")},
                      with_priority("name: a, argument: {serviceAntiAffinity: {label: rack}}"),
                      {web_service()}};
  CHECK_EQUAL(cluster.scores(web("new"), "ServiceAffinity"), {50, 50, 75, 0});
  CHECK_EQUAL(cluster.scores(a_pod{}, "ServiceAffinity"), {100, 100, 100, 0});
}

TEST(a node may ask to be avoided by a controller) {
  const auto profiles = with_priority("name: NodePreferAvoidPodsPriority");
  const auto node = [&](std::string_view name, std::string_view wish) {
    const document text{
      a_node{name}
        .with(fmt::format(
          "metadata: {{annotations: {{scheduler.alpha.kubernetes.io/preferAvoidPods: '{}'}}}}", wish))
        .json()};
    return std::make_shared<const model::node>(decode_node(text.root(), profiles->decoding.kept));
  };
  const judge cluster{
    {node(
       "a",
       R"({"preferAvoidPods": [{"podSignature": {"podController": {"kind": "ReplicaSet", "uid": "1"}}}]})"),
     node("b", "not JSON"), a_node{"c"}},
    {},
    profiles};
  const auto scores = [&](std::string_view owner) {
    return cluster.scores(
      a_pod{}
        .with(fmt::format("metadata: {{ownerReferences: [{{name: x, controller: true, {}}}]}}", owner))
        .decoded(profiles->decoding),
      "NodePreferAvoidPods");
  };
  CHECK_EQUAL(scores("apiVersion: apps/v1, kind: ReplicaSet, uid: '1'"), {0, 100, 100});
  CHECK_EQUAL(scores("apiVersion: apps/v1, kind: ReplicaSet, uid: '2'"), {100, 100, 100});
  CHECK_EQUAL(scores("apiVersion: v1, kind: ReplicationController, uid: '1'"), {100, 100, 100});
}

TEST(limits break ties) {
  const judge cluster{
    {a_node{"a"}, a_node{"b"}.offers("cpu: 8")}, {}, with_priority("name: ResourceLimitsPriority")};
  CHECK_EQUAL(cluster.scores(a_pod{}.container("resources: {requests: {cpu: 1}, limits: {cpu: 6}}"),
                             "NodeResourceLimits"),
              {0, 1});
  CHECK_EQUAL(cluster.scores(a_pod{}, "NodeResourceLimits"), {0, 0});
}

} // namespace usher::test::policy_suite
