// Which remedies `explain` gives, and which it holds back. test/cli/test_remedies.py carries them out.
#include "usher/explain/pod/explanation_output.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/gangs.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/test.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace usher::test::remedies_suite {
namespace {

explain::explanation answer_to(explain::request asked, const model::manifests& cluster) {
  static const auto profiles = profile_of();
  explain::sandbox box{cluster, *profiles};
  asked.others = cluster.pods;
  return explain::explain(asked, profiles, box);
}

strings remedies_in(const explain::explanation& answer) {
  strings found;
  for (const auto& each : answer.remedies)
    found.push_back(fmt::to_string(fmt::join(each.changes, " + ")));
  return found;
}

struct row {
  std::string about;
  model::manifests cluster;
  a_pod pod;
  strings remedies;
  std::string verb; ///< If set, only the remedies that have this word count.
};

void check_rows(const std::vector<row>& rows) {
  for (const auto& each : rows) {
    const story told{each.about};
    auto found = remedies_in(answer_to({each.pod}, each.cluster));
    std::erase_if(found, [&](const std::string& text) { return text.find(each.verb) == text.npos; });
    CHECK_EQUAL(found, each.remedies);
  }
}

a_node host(std::string_view name, std::string_view labels = "pool: main") {
  return a_node{name}.labels(fmt::format("kubernetes.io/hostname: {}, {}", name, labels));
}

a_node tainted(const a_node& node, std::string_view key, std::string_view more = "") {
  return node.spec(fmt::format("taints: [{{key: {}, effect: NoSchedule, {}}}]", key, more));
}

a_pod using_cpu(std::string_view name, std::string_view node, std::string_view cpu) {
  return a_pod{name}.on(node).requests(fmt::format("cpu: {}", cpu)).labels(fmt::format("app: {}", name));
}

std::string pinned_to(std::string_view node) {
  return fmt::format(
    "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: "
    "[{{matchFields: [{{key: metadata.name, operator: In, values: [{}]}}]}}]}}}}}}",
    node);
}

std::string term(std::string_view key, std::string_view app) {
  return fmt::format("topologyKey: {}, labelSelector: {{matchLabels: {{app: {}}}}}", key, app);
}

model::object_ptr budget(std::string_view name, std::string_view selector, int allowed) {
  return an_object(
    "PodDisruptionBudget", name,
    fmt::format("spec: {{selector: {{{}}}}}, status: {{disruptionsAllowed: {}}}", selector, allowed));
}

} // namespace

TEST(the nodes that the pod selects and tolerates come first and are not cut) {
  model::manifests cluster;
  for (int i = 0; i < 60; ++i)
    cluster.nodes.push_back(tainted(host(fmt::format("other{}", i)), fmt::format("team{}", i % 20)));
  for (int i = 0; i < 12; ++i) {
    const auto name = fmt::format("store{}", i);
    cluster.nodes.push_back(host(name, "pool: storage"));
    cluster.pods.push_back(
      a_pod{name}.on(name).container(fmt::format("ports: [{{hostPort: {}}}]", 7000 + i)));
  }
  strings ports;
  for (int i = 0; i < 12; ++i)
    ports.push_back(fmt::format("{{hostPort: {}}}", 7000 + i));
  const auto answer = answer_to({a_pod{}
                                   .spec("nodeSelector: {pool: storage}")
                                   .container(fmt::format("ports: [{}]", fmt::join(ports, ",")))},
                                cluster);
  const auto text = to_text(answer);
  for (std::size_t i = 0; i < 12; ++i) {
    CHECK_CONTAINS(answer.causes.at(i).nodes.front(), "store");
    CHECK_CONTAINS(text, fmt::format("is taken by default/store{}\n", i));
  }
  CHECK_CONTAINS(text, "Nor on 60 more nodes");
  CHECK_CONTAINS(text, "add a node like store0");
}

TEST(with very many groups that the pod selects the later ones still get their reasons) {
  model::manifests cluster;
  strings ports;
  for (int i = 10; i < 40; ++i) {
    const auto name = fmt::format("n{}", i);
    ports.push_back(fmt::format("{{hostPort: {}}}", i));
    cluster.nodes.push_back(host(name));
    cluster.pods.push_back(a_pod{name}.on(name).container(fmt::format("ports: [{}]", ports.back())));
  }
  const auto text =
    to_text(answer_to({a_pod{}.container(fmt::format("ports: [{}]", fmt::join(ports, ",")))}, cluster));
  CHECK_CONTAINS(text, "is taken by default/n29\nNor on n30, n31 and 8 more: node(s) didn't have free ports");
}

TEST(a pod is moved only if it may go and has a place) {
  const auto here = host("here", "pool: wanted"), there = host("there").offers("cpu: 2, memory: 1Gi");
  const auto pod = a_pod{}.spec("nodeSelector: {pool: wanted}").requests("cpu: 3");
  const auto one = using_cpu("one", "here", "2"), a = using_cpu("a", "here", "1"),
             b = using_cpu("b", "here", "1");
  const auto big = a_pod{}.spec("nodeSelector: {pool: wanted}").requests("cpu: 4");
  const auto pinned_one = one.spec("nodeSelector: {pool: wanted}");
  const auto half = a_pod{}.spec("nodeSelector: {pool: wanted}").requests("cpu: 2, memory: 2Gi");
  const strings both{"move default/a off here to there + move default/b off here to there"};
  const auto moves = [](std::string about, model::manifests cluster, a_pod subject, strings remedies = {}) {
    return row{std::move(about), std::move(cluster), std::move(subject), std::move(remedies), "move "};
  };
  check_rows({
    moves("it has room", {{here, there}, {one}}, pod, {"move default/one off here to there"}),
    moves("it has none", {{here, there.offers("cpu: 1")}, {one}}, pod),
    moves("it selects only its node", {{here, there}, {pinned_one}}, pod),
    moves("others go in its place", {{here, there}, {pinned_one, a, b}}, half, both),
    moves("each has room but not both", {{here, there.offers("cpu: 1500m")}, {a, b}}, big),
    moves("it would have to preempt", {{here, there}, {one.priority(5), using_cpu("low", "there", "2")}},
          pod),
    moves("its budget is spent", {{here, there}, {one}, {budget("b", "matchLabels: {app: one}", 0)}}, pod),
    moves("others have no budget", {{here, there}, {one, a, b}, {budget("b", "matchLabels: {app: one}", 0)}},
          half, both),
    moves("a budget for all allows one", {{here, there}, {a, b}, {budget("b", "", 1)}}, big),
    moves("it allows two", {{here, there}, {a, b}, {budget("b", "", 2)}}, big, both),
    moves("it has two budgets", {{here, there}, {one}, {budget("b", "", 5), budget("c", "", 5)}}, pod),
    moves("another scheduler has it", {{here, there}, {one.spec("schedulerName: other")}}, pod),
    moves("it is in a gang", {{here, there}, {a_member("team", 0).on("here")}, {a_gang("team", 1)}}, pod),
    moves("a pod needs it near", {{here, there}, {one, a_pod{"fan"}.on("here").needs(term("pool", "one"))}},
          pod),
    moves("the pod would repel it", {{here, there.labels("pool: wanted")}, {one}},
          pod.avoids(term("pool", "one"))),
    moves("the place has another architecture",
          {{here.labels("kubernetes.io/arch: amd64"), there.labels("kubernetes.io/arch: arm64")}, {one}},
          pod),
    moves("a nominee has the place",
          {{here, there}, {one.priority(5), a_pod{"next"}.requests("cpu: 2").nominated_to("there")}}, pod),
    moves(
      "a node that is not the closest has one that can go",
      {{here, there, host("far", "pool: wanted")},
       {pinned_one, using_cpu("stays", "far", "1").spec(pinned_to("far")), using_cpu("goes", "far", "2")}},
      pod, {"move default/goes off far to here"}),
  });
}

TEST(a node that is going away or is in a bad state is not forced to take the pod) {
  const auto cordoned = host("n1").spec("unschedulable: true");
  const strings only_new{"add a node like n1"};
  std::vector<row> rows{
    {"a plain cordon", {{cordoned}}, a_pod{}, {"uncordon n1", "add a node like n1"}},
    {"a cordon for a reboot",
     {{cordoned.spec("taints: [{key: weave.works/kured-node-reboot, effect: PreferNoSchedule}]")}},
     a_pod{},
     only_new},
    {"pressure",
     {{tainted(host("n1"), "node.kubernetes.io/disk-pressure")}},
     a_pod{},
     {"repair n1, so that it loses the taint node.kubernetes.io/disk-pressure:NoSchedule",
      "add a node like n1"}},
    {"a lasting taint",
     {{tainted(host("n1"), "node.kubernetes.io/role", "value: infra")}},
     a_pod{},
     {"tolerate the taint node.kubernetes.io/role=infra:NoSchedule",
      "remove the taint node.kubernetes.io/role=infra:NoSchedule from n1"}}};
  for (const auto* key :
       {"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "node.kubernetes.io/out-of-service",
        "cloud.google.com/impending-node-termination", "aws-node-termination-handler/spot-itn"}) {
    rows.push_back({key, {{tainted(host("n1"), key)}}, a_pod{}, only_new});
    rows.push_back({key,
                    {{tainted(cordoned, key)}},
                    a_pod{}.spec(fmt::format("tolerations: [{{key: {}}}]", key)),
                    only_new});
  }
  check_rows(rows);
}

TEST(no remedy changes the architecture or the operating system) {
  const auto arm = host("arm1", "pool: cheap, kubernetes.io/arch: arm64, kubernetes.io/os: linux");
  const auto amd =
    host("amd1", "pool: usual, kubernetes.io/arch: amd64, kubernetes.io/os: linux").offers("pods: 0");
  check_rows({
    {"a selector", {{arm}}, a_pod{}.spec("nodeSelector: {kubernetes.io/arch: amd64}"), {}},
    {"a node with no label", {{host("n1")}}, a_pod{}.spec("nodeSelector: {kubernetes.io/os: windows}"), {}},
    {"a taint", {{tainted(arm, "kubernetes.io/arch", "value: arm64")}}, a_pod{}, {}},
    {"a taint by its value", {{tainted(host("n1"), "dedicated", "value: windows")}}, a_pod{}, {}},
    {"a pool", {{arm, amd}}, a_pod{}.spec("nodeSelector: {pool: usual}"), {}},
    {"a pool with a taint", {{tainted(arm, "cheap"), amd}}, a_pod{}, {}},
    {"a pool of the same",
     {{arm.labels("kubernetes.io/arch: amd64"), amd}},
     a_pod{}.spec("nodeSelector: {pool: usual}"),
     {"drop pool=usual from the pod's nodeSelector", "label arm1 with pool=usual"}},
  });
}

TEST(what a controller has set stays) {
  const model::manifests full{{host("own"), host("spare")}, {using_cpu("hog", "own", "3800m")}};
  check_rows({
    {"the node of a DaemonSet's pod",
     full,
     a_pod{}.spec(pinned_to("own")).requests("cpu: 300m"),
     {"request 0.1 CPU less, for 0.2 in all", "move default/hog off own to spare"}},
    {"a gate", full, a_pod{}.spec("schedulingGates: [{name: example.com/quota}, {name: mine}]"), {}},
    {"a cloud's label",
     {{host("n1")}},
     a_pod{}.spec("nodeSelector: {karpenter.sh/nodepool: gpu}"),
     {},
     "label "},
  });
  CHECK_EQUAL(
    answer_to({a_pod{}.spec("schedulingGates: [{name: example.com/quota}]")}, full).general.at(0).detail,
    "waits for the controller of example.com to lift the scheduling gate example.com/quota");
}

TEST(relabelling and loosening leave no other pod worse off) {
  const auto first = host("first", "disk: slow, zone: a"), second = host("second", "disk: slow, zone: a");
  const auto fast = a_pod{}.spec("nodeSelector: {disk: quick}");
  const auto likes_slow = a_pod{"old"}.spec("nodeSelector: {disk: slow}");
  const auto rule = term("zone", "web") + ", maxSkew: 1, minDomains: 2, whenUnsatisfiable: DoNotSchedule";
  const auto spreading = a_pod{"old"}.labels("app: web").spreads(rule),
             next = a_pod{}.labels("app: web").spreads(rule);
  constexpr auto replica =
    "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]}";
  check_rows({
    {"a pod on it selects it", {{first}, {likes_slow.on("first")}}, fast, {}, "label "},
    {"also on a cordoned one",
     {{first.spec("unschedulable: true")}, {likes_slow.on("first")}},
     fast,
     {},
     "label "},
    {"a pending pod has no other", {{first}, {likes_slow}}, fast, {}, "label "},
    {"another node is free to change",
     {{first, second}, {likes_slow.on("first")}},
     fast,
     {"label second with disk=quick"},
     "label "},
    {"a pod would lose its company",
     {{first, second}, {using_cpu("db", "first", "1"), a_pod{"fan"}.on("second").needs(term("disk", "db"))}},
     fast,
     {},
     "label "},
    {"another's spread would break", {{first}, {spreading.on("first")}}, next, {}},
    {"replicas share the template",
     {{first}, {spreading.on("first").with(replica)}},
     next.with(replica),
     {"raise maxSkew to 2 for zone"}},
    {"another avoids the company",
     {{first}, {a_pod{"shy"}.on("first").avoids(term("zone", "db"))}},
     a_pod{}.needs(term("zone", "db")),
     {"make the affinity to app=db preferred"}},
  });
}

TEST(a new node is tried in every shape and keeps its place among the remedies) {
  model::manifests cluster{{tainted(host("spare"), "spare")}};
  for (int i = 0; i < 100; ++i) {
    const auto name = fmt::format("n{}", i);
    cluster.nodes.push_back(host(name, fmt::format("id: i{}", i)).offers(i == 77 ? "cpu: 8" : "cpu: 4"));
    cluster.pods.push_back(using_cpu(fmt::format("old{}", i), name, i == 77 ? "8" : "1"));
  }
  cluster.nodes.push_back(tainted(host("large"), "large").offers("cpu: 8"));
  check_rows(
    {{"only one node is large enough",
      cluster,
      a_pod{}.requests("cpu: 5"),
      {"tolerate the taint large:NoSchedule", "request 2 CPU less, for 3 in all", "add a node like n77"}},
     {"it needs a toleration too",
      {{tainted(host("n1"), "gpu").offers("pods: 1")}, {using_cpu("old", "n1", "1")}},
      a_pod{},
      {"add a node like n1 + tolerate the taint gpu:NoSchedule"}}});
}

TEST(a correction comes first) {
  const model::manifests cluster{{host("n1", "disktype: ssd, topology.kubernetes.io/zone: eu-1a, "
                                             "kubernetes.io/arch: amd64, gpu: a100, region: us-east-1a")
                                    .offers("nvidia.com/gpu: 1")}};
  const auto with = [](std::string_view pairs) {
    return a_pod{}.spec(fmt::format("nodeSelector: {{{}}}", pairs));
  };
  const std::vector<std::pair<a_pod, std::string>> rows{
    {with("disktype: SSD"), "correct disktype=SSD to disktype=ssd in the pod's nodeSelector"},
    {with("disk-type: sdd"), "correct disk-type=sdd to disktype=ssd in the pod's nodeSelector"},
    {with("zone: eu-1a"),
     "correct zone=eu-1a to topology.kubernetes.io/zone=eu-1a in the pod's nodeSelector"},
    {with("kubernetes.io/arch: x86_64"),
     "correct kubernetes.io/arch=x86_64 to kubernetes.io/arch=amd64 in the pod's nodeSelector"},
    {with("disktype: sds").requests("cpu: 5"),
     "correct disktype=sds to disktype=ssd in the pod's nodeSelector + request 1 CPU less, for 4 in all"},
    {a_pod{}.requests("nvidia.com/gpus: 1"), "correct the resource nvidia.com/gpus to nvidia.com/gpu"},
    {a_pod{}.requests("nvidia/gpu: 1"), "correct the resource nvidia/gpu to nvidia.com/gpu"},
    {a_pod{}.requests("cpu: 500, memory: 512Gi"),
     "correct cpu: 500 to 500m + correct memory: 512Gi to 512Mi"},
    {with("disktype: hdd"), ""},
    {with("gpu: a10"), ""},
    {with("gpu: h100"), ""},
    {with("region: us-west-1a"), ""},
    {with("kubernetes.io/arch: arm64"), ""},
    {a_pod{}.requests("amd.com/gpu: 1"), ""},
    {a_pod{}.requests("cpu: 64, memory: 64Gi"), ""}};
  for (const auto& [pod, wanted] : rows) {
    const story told{pod.json()};
    const auto answer = answer_to({pod}, cluster);
    const auto found = remedies_in(answer);
    CHECK_EQUAL(!found.empty() && found.front().starts_with("correct") ? found.front() : "", wanted);
    CHECK_EQUAL(answer.notes.empty(), wanted.empty());
  }
}

TEST(a smaller request names containers that can give that much up) {
  using enum model::container_role;
  struct container {
    std::string name;
    model::container_role role;
    std::int64_t cpu;
  };
  const auto first_remedy = [](const std::vector<container>& all, bool tells_roles,
                               std::string_view more = "") {
    explain::request asked;
    strings lists[2];
    for (const auto& [name, role, cpu] : all) {
      lists[role == main].push_back(fmt::format("{{name: {}, resources: {{requests: {{cpu: {}m}}}}{}}}", name,
                                                cpu, role == sidecar ? ", restartPolicy: Always" : ""));
      asked.containers.emplace_back(name, model::resource_list{.cpu = cpu});
      if (tells_roles)
        asked.container_roles.push_back(role);
    }
    const document source{
      fmt::format("{{metadata: {{name: p}}, spec: {{initContainers: [{}], containers: [{}], {}}}}}",
                  fmt::join(lists[0], ","), fmt::join(lists[1], ","), more)};
    asked.pod = std::make_shared<const model::pod>(model::decode_pod(source.root(), {}));
    const auto found = remedies_in(answer_to(asked, {{host("n1")}}));
    return found.empty() ? "" : found.front();
  };
  for (const bool tells_roles : {true, false}) {
    CHECK_EQUAL(first_remedy({{"log", main, 500}, {"app", main, 4000}}, tells_roles),
                "request 0.5 CPU less in the container app, for 4 in all");
    CHECK_EQUAL(first_remedy({{"load", init, 6000}, {"app", main, 1000}}, tells_roles),
                "request 2 CPU less in the container load, for 4 in all");
    CHECK_EQUAL(first_remedy({{"load", init, 3500}, {"a", main, 3000}, {"b", main, 2000}}, tells_roles),
                "request 1 CPU less in the container a, for 4 in all");
    CHECK_EQUAL(first_remedy({{"load", init, 6000}, {"app", main, 5000}}, tells_roles),
                "request 2 CPU less in the container load and 1 CPU less in the container app, for 4 in all");
    CHECK_EQUAL(
      first_remedy({{"mesh", sidecar, 500}, {"load", init, 5000}, {"app", main, 1000}}, tells_roles),
      "request 1.5 CPU less in the container load, for 4 in all");
    CHECK_EQUAL(first_remedy({{"a", main, 5000}, {"b", main, 5000}}, tells_roles),
                "request 3 CPU less in the container a and 3 CPU less in the container b, for 4 in all");
    CHECK_EQUAL(first_remedy({{"app", main, 1000}}, tells_roles, "overhead: {cpu: 4}"), "");
    CHECK_EQUAL(first_remedy({{"app", main, 1000}}, tells_roles, "resources: {requests: {cpu: 5}}"),
                "request 1 CPU less in the pod's own resources, for 4 in all");
    CHECK_EQUAL(first_remedy({{"log", main, 100}, {"app", main, 250'000}}, tells_roles),
                "correct cpu: 250 to 250m in the container app");
  }
}

TEST(a refusal by the API server is the diagnosis and what else is in the way follows) {
  const model::refusal why{"ResourceQuota", "exceeded quota: team", {"raise the quota", "delete a pod"}};
  const auto ask = [&](const a_pod& pod, const model::manifests& cluster) {
    return answer_to({.pod = pod, .refusal = why}, cluster);
  };
  const auto alone = ask(a_pod{}, {{host("n1")}});
  CHECK(!alone.fits());
  CHECK_CONTAINS(to_text(alone), "default/pod is not created: exceeded quota: team.\n");
  CHECK_CONTAINS(serialize(to_json(alone)), R"("node":null,"message":"exceeded quota: team")");
  CHECK_CONTAINS(serialize(to_json(alone)),
                 R"("causes":[{"nodes":["n1"],"rules":[{"plugin":"ResourceQuota",)");
  CHECK_EQUAL(remedies_in(alone), why.remedies);
  CHECK_EQUAL(alone.remedies.at(0).node, "n1");

  const auto crowded =
    ask(a_pod{}.requests("cpu: 2").priority(1), {{host("n1")}, {using_cpu("old", "n1", "3")}});
  CHECK_CONTAINS(serialize(to_json(crowded)), R"("preemption":null)");
  CHECK_EQUAL(remedies_in(crowded),
              {"raise the quota + request 1 CPU less, for 1 in all",
               "delete a pod + request 1 CPU less, for 1 in all", "raise the quota + add a node like n1"});

  const auto nowhere = ask(a_pod{}, {});
  CHECK_CONTAINS(serialize(to_json(nowhere)), R"("causes":[{"nodes":[],"rules":[{"plugin":"ResourceQuota",)");
  CHECK_CONTAINS(to_text(nowhere),
                 "It would be created, and stay pending, if you did one of these:\n  1. raise the quota\n");
}

} // namespace usher::test::remedies_suite
