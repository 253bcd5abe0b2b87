#include "usher/plugins/preemption/option_memory.hpp"
#include "usher/plugins/runtime/prepare_attempt.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::preemption_suite {
namespace {

struct row {
  std::string name;
  std::vector<model::pod_ptr> placed;
  model::pod_ptr pod;
  std::string preemption;
  std::vector<model::object_ptr> objects;
};

/// Two nodes of 4 CPUs, in one zone.
std::vector<model::node_ptr> nodes() {
  return {a_node{"a"}.labels("host: a, zone: z"), a_node{"b"}.labels("host: b, zone: z")};
}

void check(const std::vector<row>& rows) {
  const auto profiles =
    profile_of("plugins: {multiPoint: {disabled: [{name: VolumeBinding}, {name: VolumeZone}]}}");
  for (const auto& [name, placed, pod, preemption, objects] : rows) {
    const story told{name};
    CHECK_EQUAL(judge{nodes(), placed, profiles, objects}.preemption(pod), preemption);
  }
}

/// Its name starts with that of its node.
a_pod running(std::string_view name, int cpu, int priority, int start_day = 1) {
  return a_pod{name}
    .on(name.substr(0, 1))
    .requests(fmt::format("cpu: {}", cpu))
    .priority(priority)
    .with(fmt::format("status: {{startTime: '2030-01-0{}T00:00:00Z'}}", start_day));
}

a_pod urgent(int cpu) {
  return a_pod{"urgent"}.requests(fmt::format("cpu: {}", cpu)).priority(100);
}

/// It fills node b for good.
a_pod wall() {
  return running("b0", 4, 100);
}

model::object_ptr budget(std::string_view status = "disruptionsAllowed: 0",
                         std::string_view selector = "matchLabels: {app: db}") {
  return an_object("PodDisruptionBudget", "db",
                   fmt::format("spec: {{selector: {{{}}}}}, status: {{{}}}", selector, status));
}

a_pod db(const a_pod& pod) {
  return pod.labels("app: db");
}

} // namespace

TEST(as few pods go as have to and the least important first) {
  check({
    {"an equal is safe", {running("a1", 4, 100), wall()}, urgent(1), "none"},
    {"too large for any node", {running("a1", 4, 0), wall()}, urgent(5), "none"},
    {"it may not preempt", {running("a1", 4, 0), wall()}, urgent(1).spec("preemptionPolicy: Never"), "none"},
    {"the lower priority", {running("a1", 2, 1), running("a2", 2, 2), wall()}, urgent(2), "a: a1"},
    {"then the younger", {running("a1", 2, 1, 1), running("a2", 2, 1, 2), wall()}, urgent(2), "a: a2"},
    {"youngest is one that has not started",
     {running("a1", 2, 1).with("status: null"), running("a2", 2, 1, 9), wall()},
     urgent(2),
     "a: a1"},
    {"a small one stays if a large one has to go",
     {running("a1", 1, 1), running("a2", 3, 2), wall()},
     urgent(3),
     "a: a2"},
    {"an equal nominee keeps its room",
     {running("a1", 1, 1), running("a2", 1, 2), wall(),
      a_pod{"n"}.requests("cpu: 2").priority(100).nominated_to("a")},
     urgent(2),
     "a: a2 a1"},
  });
}

TEST(the node is the one where the least preemption_cost is done) {
  check({
    {"the lowest top priority",
     {running("a1", 4, 5), running("b1", 2, 4), running("b2", 2, 4)},
     urgent(4),
     "b: b1 b2"},
    {"then the lowest sum",
     {running("a1", 2, 5), running("a2", 2, 3), running("b1", 2, 5), running("b2", 2, 2)},
     urgent(4),
     "b: b1 b2"},
    {"which a negative priority does not lower",
     {running("a1", 2, 5), running("a2", 2, -9), running("b1", 4, 5)},
     urgent(4),
     "b: b1"},
    {"then the fewest",
     {running("a1", 2, 5), running("a2", 2, INT32_MIN), running("b1", 4, 5)},
     urgent(4),
     "b: b1"},
    {"then the latest start",
     {running("a1", 2, 5, 9), running("a2", 2, 5, 1), running("b1", 2, 5, 2), running("b2", 2, 5, 3)},
     urgent(4),
     "b: b1 b2"},
    {"then the first name", {running("a1", 4, 5), running("b1", 4, 5)}, urgent(4), "a: a1"},
  });
}

TEST(no node that the bounds pass over would have cost less) {
  const auto profiles = profile_of();
  std::size_t preemptions = 0;
  for (std::uint32_t seed = 1; seed <= seeds(200); ++seed) {
    dice roll{seed};
    std::vector<model::node_ptr> all;
    std::vector<model::pod_ptr> placed;
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      all.push_back(a_node{name}.offers("cpu: 12"));
      for (int left = 12, cpu = 0; left > 0; left -= cpu) {
        cpu = std::min(left, roll.one_of({1, 1, 2, 5}));
        const auto pod =
          running(fmt::format("{}{}", name, left), cpu, roll.one_of({-5, 0, 0, 7, 100}), 1 + roll.below(3));
        placed.push_back(seed % 2 == 0 && !roll.one_in(6) ? db(pod) : pod);
      }
    }
    const judge cluster{
      all, placed, profiles, {budget(fmt::format("disruptionsAllowed: {}", roll.below(3)))}};
    const model::pod_ptr pod = urgent(1 + roll.below(7)).priority(roll.one_of({1, 100}));
    const auto attempt = prepare(profiles->all[0], pod, cluster.table());
    std::optional<std::pair<plugins::preemption_cost, std::string>> cheapest;
    for (const auto& node : cluster.table().rows())
      if (const auto option = select_victims(profiles->all[0], attempt, cluster.table(), node);
          !option.victims.empty())
        cheapest = std::min(cheapest.value_or(std::pair{option.preemption_cost, node.node->name}),
                            std::pair{option.preemption_cost, node.node->name});
    preemptions += cheapest ? 1 : 0;
    const story told{fmt::format("seed {}", seed)};
    CHECK_EQUAL(cluster.failure_of(pod).nominated_node, cheapest ? cheapest->second : "");
  }
  CHECK(preemptions > seeds(200) / 2);
}

TEST(the remembered count of pods within their budgets follows pods and budgets) {
  plugins::node_table table;
  table.apply(plugins::node_change{nullptr, a_node{"a"}});
  const auto place = [&](const a_pod& pod) { table.apply(plugins::placement_change{"a", nullptr, pod}); };
  const auto count = [&](int priority) {
    return table.index<plugins::option_memory>().within_budgets(table, *table.find("a"), priority);
  };
  for (const int priority : {1, 2, 3})
    place(db(running(fmt::format("a{}", priority), 1, priority)));
  CHECK_EQUAL(count(3), 2);
  CHECK_EQUAL(count(9), 3);
  const auto strict = budget();
  table.apply(plugins::object_change{nullptr, strict});
  CHECK_EQUAL(count(9), 0);
  table.apply(plugins::object_change{strict, budget("disruptionsAllowed: 1")});
  CHECK_EQUAL(count(9), 1);
  place(running("a4", 1, 0));
  CHECK_EQUAL(count(9), 2);
}

TEST(disruption budgets steer the choice and never forbid it) {
  const std::vector<model::pod_ptr> two_nodes{db(running("a1", 4, 1)), running("b1", 4, 9)};
  check({
    {"away from a violation", two_nodes, urgent(4), "b: b1", {budget()}},
    {"one is allowed", two_nodes, urgent(4), "a: a1", {budget("disruptionsAllowed: 1")}},
    {"it is deducted already",
     two_nodes,
     urgent(4),
     "a: a1",
     {budget("disruptedPods: {a1: '2030-01-01T00:00:00Z'}")}},
    {"an empty selector covers nothing",
     {db(running("a1", 2, 1)), db(running("a2", 2, 1)), running("b1", 4, 9)},
     urgent(4),
     "a: a1 a2",
     {budget("", "")}},
    {"nor does any cover another namespace",
     {db(running("a1", 4, 1)).in("team"), running("b1", 4, 9)},
     urgent(4),
     "a: a1",
     {budget()}},
    {"a covered pod is spared first",
     {db(running("a1", 2, 1)), running("a2", 2, 9), wall()},
     urgent(2),
     "a: a2",
     {budget()}},
    {"there is no other way", {db(running("a1", 4, 1)), wall()}, urgent(4), "a: a1", {budget()}},
    {"with a violation on each node the top victim decides, covered or not",
     {db(running("a1", 2, 1)), running("a2", 2, 9), db(running("b1", 2, 5)), running("b2", 2, 4)},
     urgent(4),
     "b: b1 b2",
     {budget()}},
  });
}

TEST(the counts of rules that span nodes follow the victims) {
  const auto about_db = [](std::string_view key) {
    return fmt::format("labelSelector: {{matchLabels: {{app: db}}}}, topologyKey: {}", key);
  };
  const auto claim = an_object("PersistentVolumeClaim", "data", "spec: {accessModes: [ReadWriteOncePod]}");
  const auto mounting = [](const a_pod& pod) {
    return pod.spec("volumes: [{persistentVolumeClaim: {claimName: data}}]");
  };
  check({
    {"a pod that it avoids",
     {running("a1", 1, 0), db(running("b1", 1, 5))},
     urgent(1).avoids(about_db("zone")),
     "b: b1"},
    {"victims come from one node",
     {db(running("a1", 1, 0)), db(running("b1", 1, 0))},
     urgent(1).avoids(about_db("zone")),
     "none"},
    {"a pod that avoids it",
     {running("a1", 1, 0), running("b1", 1, 5).avoids(about_db("zone"))},
     db(urgent(1)),
     "b: b1"},
    {"its company would be among the first to go",
     {db(running("a1", 1, 0)), running("a2", 3, 0), wall()},
     urgent(1).needs(about_db("host")),
     "none"},
    {"as many as even out the skew",
     {db(running("a1", 0, 1)), db(running("a2", 0, 2)), db(running("a3", 0, 3)), db(wall())},
     db(urgent(1)).spreads("maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " + about_db("host")),
     "a: a2 a1"},
    {"the user of its claim",
     {running("a1", 1, 0), mounting(running("b1", 1, 5))},
     mounting(urgent(1)),
     "b: b1",
     {claim}},
    {"and not that of a namesake",
     {mounting(running("a1", 1, 0)).in("team"), mounting(running("b1", 1, 5))},
     mounting(urgent(1)),
     "b: b1",
     {claim}},
  });
}

TEST(a nominated pod waits for its victims for as long as its node could still do) {
  const auto leaving = running("a1", 4, 0).terminating();
  const auto victim = leaving.with(
    "status: {conditions: [{type: DisruptionTarget, status: 'True', reason: PreemptionByScheduler}]}");
  const auto nominee = urgent(4).nominated_to("a");
  const auto other = running("b1", 4, -1);
  check({
    {"it waits", {victim, other, nominee}, nominee, "none"},
    {"not for a pod that is just being deleted", {leaving, other, nominee}, nominee, "b: b1"},
    {"nor where it can no longer go",
     {victim, other, nominee},
     nominee.spec("nodeSelector: {host: b}"),
     "b: b1"},
  });
  const auto waiting = judge{nodes(), {victim, other, nominee}}.failure_of(nominee);
  CHECK_EQUAL(waiting.message,
              "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: "
              "not eligible due to a terminating pod on the nominated node.");
  CHECK_EQUAL(waiting.nominated_node, std::nullopt);
  CHECK_EQUAL(judge{nodes(), {running("a1", 4, 100), wall(), nominee}}.failure_of(nominee).nominated_node,
              "");
}

TEST(an obstacle that may pass is not remembered, and a rule for local_objects is not asked about each victim) {
  int asked = 0;
  const auto times_out_once = [&](const plugins::subject&, const plugins::node_info&) {
    return ++asked > 1 ? plugins::verdict{}
                       : plugins::verdict{plugins::code::unresolvable, {"slow"}, /*is_fleeting=*/true};
  };
  const judge cluster{nodes(),
                      {running("a1", 2, 0), running("a2", 2, 1), wall()},
                      profile_with({{.filter = times_out_once, .signature = [](const model::pod&) {
                                       return plugins::signature::with_local_objects();
                                     }}})};
  CHECK_EQUAL(cluster.preemption(urgent(2)), "none");
  CHECK_EQUAL(cluster.preemption(urgent(2)), "a: a1");
  CHECK_EQUAL(asked, 2);
}

TEST(a nominee holds its room against its equals and below) {
  const judge cluster{nodes(), {wall(), a_pod{"nominee"}.requests("cpu: 3").priority(5).nominated_to("a")}};
  CHECK_EQUAL(cluster.fitting(urgent(2).priority(4)), "");
  CHECK_EQUAL(cluster.fitting(urgent(2).priority(5)), "");
  CHECK_EQUAL(cluster.fitting(urgent(2).priority(6)), "a");
  CHECK_EQUAL(cluster.fitting(urgent(1).priority(4)), "a");
}

} // namespace usher::test::preemption_suite
