// A change that lets a pod fit, or preempt, wakes it within its back-off. Other changes should let it be.

#include "usher/test/support/judge.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/random_profiles.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::wake_ups_suite {
namespace {

using namespace std::chrono_literals;
using messages::edit_cluster;

constexpr auto by_host = "labelSelector: {matchLabels: {app: db}}, topologyKey: host";

a_node host(std::string_view name) {
  return a_node{name}.labels(fmt::format("host: {}", name));
}

a_pod db(std::string_view name = "db") {
  return a_pod{name}.labels("app: db");
}

/// One random change to a small, crowded cluster.
edit_cluster random_edit(dice& roll, const plugins::node_table& cluster, int turn) {
  constexpr int node_names = 4;
  const auto node = fmt::format("n{}", roll.below(node_names));
  std::vector<model::pod> placed;
  if (const auto* row = cluster.find(node))
    for (const auto& each : row->pods)
      placed.push_back(*each.pod);
  const auto put = [](model::pod pod) {
    return edit_cluster{.pods = {std::make_shared<const model::pod>(std::move(pod))}};
  };

  const auto kind = roll.below(20);
  if (kind < 3)
    return {.nodes = {random_node(roll, node)}};
  if (kind < 4)
    return {.deleted_nodes = {node}};
  if (kind < 7)
    return {.objects = {random_object(roll)}};
  if (kind < 8)
    return {.deleted_objects = {random_object(roll)->key}};
  if (kind < 14 && !placed.empty()) {
    auto pod = roll.element_of(placed);
    if (kind < 11)
      return {.deleted_pods = {pod.full_name()}};
    pod.terminating |= kind == 11;
    return put(kind == 11 ? pod : relabelled(roll, pod));
  }
  auto pod = random_pod(roll, fmt::format("p{}", turn), node_names);
  if (roll.one_in(4)) // By some other scheduler.
    pod.node_name = node;
  return put(std::move(pod));
}

} // namespace

TEST(after any change no pod is left that could be placed or could preempt) {
  std::size_t parked = 0;
  for (std::uint32_t seed = 1; seed <= seeds(60); ++seed) {
    dice roll{seed};
    const auto profiles = profile_of(
      fmt::format("pluginConfig: [{{name: PodTopologySpread, args: {{{}}}}}]", random_spread_defaults(roll)),
      {}, {.node_declared_features = true});
    rig scheduler{
      {.profiles = profiles, .shards = 2, .queue = {.initial_backoff = 100ms, .max_backoff = 100ms}}};
    for (int turn = 0; turn < 120; ++turn) {
      scheduler.edit(random_edit(roll, scheduler.as_watched(), turn));
      scheduler.pass(300ms);
      const judge cluster{scheduler.as_watched(), profiles};
      for (const auto& pod : scheduler.cluster.contents().pending) {
        const story told{
          fmt::format("seed {}, turn {}, {}: {}", seed, turn, pod->name, pod->failure.message)};
        ++parked;
        if (!CHECK_EQUAL(cluster.fitting(pod), ""))
          return;
        // A nominated pod may be waiting for pods that are terminating.
        if (pod->nominated_node.empty() && !CHECK_EQUAL(cluster.preemption(pod), "none"))
          return;
      }
    }
  }
  CHECK(parked > 100 * seeds(60));
}

TEST(a pod is placed as soon as its cure comes) {
  struct row {
    std::string name;
    edit_cluster start;
    std::vector<edit_cluster> steps; ///< Only the last one helps.
  };
  const auto named_node =
    a_pod{}.spec(R"(affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
    {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n2]}]}]}}})");
  const auto by_namespace =
    a_pod{}.needs(std::string{by_host} + ", namespaceSelector: {matchLabels: {env: prod}}");
  const auto prod = an_object("Namespace", "team", "metadata: {labels: {env: prod}}");
  const auto spreading =
    db("pod").spreads(std::string{by_host} + ", maxSkew: 1, whenUnsatisfiable: DoNotSchedule");
  const auto closed = host("n2").spec("unschedulable: true");
  const auto large = a_pod{}.requests("cpu: 3");
  const std::vector<row> rows{
    {"the node that it names appears", {{host("n1")}, {named_node}}, {{{host("n3")}}, {{host("n2")}}}},
    {"the first node appears", {{}, {named_node}}, {{{host("n2")}}}},
    {"a full node comes back with its pods",
     {{host("n1")}, {db().on("n1").requests("cpu: 3"), large}},
     {{.deleted_nodes = {"n1"}}, {{host("n1")}}, {.deleted_pods = {"default/db"}}}},
    {"a node that has joined becomes ready",
     {{host("n1")}, {db().on("n1"), a_pod{}.avoids(by_host)}},
     {{{host("n2").spec("taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]")}},
      {{host("n2")}}}},
    {"company comes in a namespace that it selects",
     {{host("n1")}, {by_namespace}, {prod}},
     {{.pods = {db().on("n1")}}, {.pods = {db("other").in("team").on("n1")}}}},
    {"the namespace of its company gets the label",
     {{host("n1")}, {by_namespace, db().in("team").on("n1")}},
     {{.objects = {an_object("Namespace", "team")}}, {.objects = {prod}}}},
    {"a pod that repelled it is deleted",
     {{host("n1")}, {a_pod{"shy"}.on("n1").avoids(by_host), db("pod")}},
     {{.deleted_pods = {"default/shy"}}}},
    {"it loses the label that was repelled",
     {{host("n1")}, {a_pod{"shy"}.on("n1").avoids(by_host), db("pod")}},
     {{.pods = {a_pod{}}}}},
    {"the last of its kind goes, so it may be first",
     {{host("n1"), closed}, {db().on("n2"), db("pod").needs(by_host)}},
     {{.deleted_pods = {"default/db"}}}},
    {"the emptiest domain gets a pod",
     {{host("n1"), closed}, {db().on("n1"), spreading}},
     {{.pods = {db("other").on("n2")}}}},
    {"the emptiest domain goes",
     {{host("n1"), closed}, {db().on("n1"), spreading}},
     {{.deleted_nodes = {"n2"}}}},
    {"a counted pod starts to terminate",
     {{host("n1"), closed}, {db().on("n1"), spreading}},
     {{.pods = {db().on("n1").terminating()}}}},
    {"company comes, so that preemption is of use",
     {{host("n1")}, {a_pod{"low"}.on("n1").requests("cpu: 3"), large.priority(5).needs(by_host)}},
     {{.pods = {db().on("n1").priority(5)}}}},
    {"a nominee is deleted",
     {{host("n1")},
      {db().requests("cpu: 3").spec("preemptionPolicy: Never, nodeSelector: {a: b}").nominated_to("n1"),
       large}},
     {{.deleted_pods = {"default/db"}}}},
  };
  for (const auto& [name, start, steps] : rows) {
    const story told{name};
    rig scheduler{profile_of()};
    scheduler.edit(start);
    for (const auto& step : steps) {
      scheduler.pass(11s);
      CHECK_CONTAINS(scheduler.condition_of("pod"), "nodes a");
      scheduler.edit(step);
    }
    CHECK_EQUAL(scheduler.condition_of("pod"), "not pending");
  }
}

TEST(hopeless pods that keep being woken get a bounded number of attempts and hold up no other) {
  int attempts = 0;
  const auto count = [&](const model::pod&, const plugins::node_table&) {
    ++attempts;
    return plugins::pre_filter_result{};
  };
  edit_cluster start{{host("n1")}, {db().on("n1").requests("cpu: 1").priority(9)}};
  for (int i = 0; i < 300; ++i)
    start.pods.push_back(a_pod{fmt::format("p{}", i)}.requests("cpu: 4").priority(9));
  rig scheduler{profile_with({{.pre_filter = count}})};
  scheduler.edit(start);
  for (std::size_t tenths = 1; tenths <= 100; ++tenths) {
    scheduler.edit({.pods = {a_pod{"small"}}});
    CHECK_EQUAL(scheduler.bound().size(), tenths);
    scheduler.edit({.deleted_pods = {"default/small"}});
    scheduler.pass(100ms);
  }
  CHECK(attempts > 2000 && attempts < 4000); // Of 30,000 wake-ups.
}

TEST(changes that cannot help cost a hopeless pod no attempt) {
  int attempts = 0;
  const auto count = [&](const model::pod& pod, const plugins::node_table&) {
    attempts += pod.spec.priority > 0 ? 1 : 0;
    return plugins::pre_filter_result{};
  };
  rig scheduler{profile_with({{.pre_filter = count}})};
  scheduler.edit(
    {{host("n1")},
     {db().on("n1").priority(9), a_pod{"giant"}.requests("cpu: 9").priority(9),
      a_pod{"lonely"}.priority(9).needs("labelSelector: {matchLabels: {app: none}}, topologyKey: host"),
      a_pod{"shy"}.priority(9).avoids(by_host),
      db("even").priority(9).spreads(std::string{by_host} +
                                     ", maxSkew: 1, minDomains: 2, whenUnsatisfiable: DoNotSchedule")}});
  for (int i = 0; i < 10; ++i) {
    scheduler.edit({{host("n1").labels(fmt::format("beat: '{}'", i))},
                    {a_pod{"small"}.labels("app: web")},
                    {an_object("Service", "web", fmt::format("spec: {{selector: {{rev: '{}'}}}}", i))}});
    scheduler.edit({.deleted_pods = {"default/small"}});
    scheduler.pass(2s);
  }
  CHECK_EQUAL(scheduler.bound().size(), 10);
  CHECK_EQUAL(attempts, 4);
}

} // namespace usher::test::wake_ups_suite
