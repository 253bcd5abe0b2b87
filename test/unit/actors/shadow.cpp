#include "usher/actors/shadow/shadow.hpp"

#include "usher/plugins/runtime/plain_loop.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/random_objects.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <map>

namespace usher::test::shadow_suite {
namespace {

using namespace std::chrono_literals;

/// Plays the watch, on two nodes in two zones.
struct watch {
  watch() {
    put(a_node{"n1"}.labels("zone: a"));
    put(a_node{"n2"}.labels("zone: b"));
    judge.receive({.listed = model::resource_set{}.set()});
  }

  void put(const a_node& node) {
    const model::node_ptr next = node;
    judge.receive({{model::update<model::node>{std::exchange(nodes[next->name], next), next}}});
  }

  void put(const a_pod& pod) {
    const model::pod_ptr next = pod;
    judge.receive({{model::update<model::pod>{std::exchange(pods[next->name], next), next}}});
  }

  void remove(const std::string& pod) {
    judge.receive({{model::update<model::pod>{pods.extract(pod).mapped(), nullptr}}});
  }

  void bind(const a_pod& pod, const char* node) {
    put(pod);
    put(pod.on(node));
  }

  /// After this long.
  std::string counts(model::duration span = 10s) {
    now += span;
    judge.settle();
    const auto tally = judge.tally();
    return fmt::format("{} feasible, {} races, {} disagreements, {} undecided", tally.feasible, tally.races,
                       tally.disagreements, tally.undecided);
  }

  model::instant now;
  model::duration cost_of_reading{}; ///< The clock.
  actors::shadow judge{profile_of(), 10s, [this] { return now += cost_of_reading; }, {}};
  std::map<std::string, model::node_ptr> nodes;
  std::map<std::string, model::pod_ptr> pods;
};

a_node tainted() {
  return a_node{"n1"}.spec("taints: [{key: a, effect: NoSchedule}]");
}

constexpr auto one_race = "0 feasible, 1 races, 0 disagreements, 0 undecided";
constexpr auto one_disagreement = "0 feasible, 0 races, 1 disagreements, 0 undecided";

a_pod replica(const char* name) {
  return a_pod{name}
    .labels("app: web")
    .spreads("topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: "
             "{app: web}}");
}

} // namespace

TEST(a feasible binding is ranked and only the bindings of our profiles are judged) {
  watch cluster;
  cluster.bind(a_pod{"first"}.requests("cpu: 2"), "n1");
  cluster.bind(a_pod{"second"}.requests("cpu: 1"), "n1");
  cluster.bind(a_pod{"foreign"}.requests("cpu: 9").spec("schedulerName: other"), "n1");
  cluster.put(a_pod{"static"}.requests("cpu: 9").on("n2"));
  CHECK_EQUAL(cluster.counts(), "2 feasible, 0 races, 0 disagreements, 0 undecided");
  const auto tally = cluster.judge.tally();
  CHECK(tally.best == 1 && tally.sum_of_ranks == 3 && tally.sum_of_points_behind > 0);
  CHECK_CONTAINS(cluster.judge.snapshot({}).decisions.at(0).report.message, "rank 2 of 2");
}

TEST(a change just before a binding makes a race and an older one a disagreement) {
  for (const auto& [age, result] : {std::pair{9s, one_race}, {10s, one_disagreement}}) {
    watch cluster;
    cluster.put(tainted());
    cluster.now += age;
    cluster.bind(a_pod{}, "n1");
    CHECK_EQUAL(cluster.counts(), result);
  }
}

TEST(a change that our watch shows late makes a race) {
  for (const auto& [delay, result] : {std::pair{9s, one_race}, {10s, one_disagreement}}) {
    watch cluster;
    cluster.bind(a_pod{}, "n3");
    CHECK_EQUAL(cluster.counts(0s), "0 feasible, 0 races, 0 disagreements, 1 undecided");
    CHECK_EQUAL(cluster.judge.next_deadline(), cluster.now + 10s);
    cluster.now += delay;
    cluster.put(a_node{"n3"});
    CHECK_EQUAL(cluster.counts(), result);
  }
}

TEST(a scheduler knows its own bindings but not those of others) {
  watch own;
  own.bind(a_pod{"first"}.requests("cpu: 3"), "n1");
  own.bind(a_pod{"second"}.requests("cpu: 3"), "n1");
  own.remove("first"); // Too late to have been known.
  CHECK_EQUAL(own.counts(), "1 feasible, 0 races, 1 disagreements, 0 undecided");
  CHECK_EQUAL(own.judge.tally().latest.at(0).plugin + ": " + own.judge.tally().latest.at(0).reason,
              "NodeResourcesFit: Insufficient cpu");

  watch other;
  other.put(a_pod{"static"}.requests("cpu: 3").on("n1"));
  other.bind(a_pod{}.requests("cpu: 3"), "n1");
  other.bind(a_pod{"third"}.requests("cpu: 3"), "n1"); // Looking back has left the cluster as it was.
  CHECK_EQUAL(other.counts(), "0 feasible, 1 races, 1 disagreements, 0 undecided");
}

TEST(bindings may commit out of order but not before their pods exist) {
  for (const bool was_pending : {true, false}) {
    watch cluster;
    if (was_pending)
      cluster.put(replica("b"));
    cluster.bind(replica("a"), "n1");
    cluster.bind(replica("c"), "n1");
    cluster.bind(replica("b"), "n2");
    CHECK_EQUAL(cluster.counts(), was_pending ? "2 feasible, 1 races, 0 disagreements, 0 undecided"
                                              : "2 feasible, 0 races, 1 disagreements, 0 undecided");
  }
}

TEST(a binding may be overtaken by one that was decided later and fits after it) {
  for (const bool is_spread_too : {false, true}) {
    watch cluster;
    cluster.put(replica("slow"));
    cluster.bind(is_spread_too ? replica("quick") : a_pod{"quick"}.labels("app: web"), "n1");
    cluster.bind(replica("slow"), "n1");
    CHECK_EQUAL(cluster.counts(), is_spread_too ? "1 feasible, 0 races, 1 disagreements, 0 undecided"
                                                : "1 feasible, 1 races, 0 disagreements, 0 undecided");
  }
}

TEST(time spent judging does not count towards the window) {
  watch cluster;
  cluster.put(tainted());
  cluster.cost_of_reading = 4s; // Between batches that is 8 s, and within this one much more.
  messages::cluster_changes batch;
  for (const auto* name : {"a", "b", "c", "d"})
    batch.updates.emplace_back(model::update<model::pod>{a_pod{name}, a_pod{name}.on("n2")});
  cluster.judge.receive(batch);
  cluster.cost_of_reading = 0s;
  cluster.bind(a_pod{}, "n1");
  CHECK_EQUAL(cluster.counts(), "4 feasible, 1 races, 0 disagreements, 0 undecided");
}

TEST(a rank is that of the plain loop and also after new profiles) {
  for (std::uint32_t seed = 1; seed <= seeds(10); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    const auto profiles = profile_of();
    const auto& profile = profiles->all.front();
    constexpr int size = 150;
    actors::shadow judge{profiles, 10s, [] { return model::instant{}; }, {}};
    explain::sandbox plain;
    for (int i = 0; i < size; ++i) {
      const auto node = random_node(roll, fmt::format("n{}", i));
      plain.put(node);
      judge.receive({{model::update<model::node>{nullptr, node}}, model::resource_set{}.set()});
    }
    std::uint64_t bound = 0, sum_of_ranks = 0;
    for (int i = 0; i < 100; ++i) {
      if (i == 50)
        judge.adopt(profile_of());
      auto pod = random_pod(roll, fmt::format("p{}", i), size);
      const auto pending = std::make_shared<const model::pod>(pod);
      const auto all = plain_loop(profile, prepare(profile, pending, plain.nodes()), plain.nodes());
      if (all.feasible.size() < 2 || !std::holds_alternative<plugins::candidate>(all.outcome))
        continue;
      const auto& chosen = roll.element_of(all.feasible);
      ++bound;
      const bool wins_unscored = chosen.node == pod.nominated_node;
      sum_of_ranks += 1 + std::ranges::count_if(all.feasible, [&](const auto& each) {
                        return !wins_unscored && each.total > chosen.total;
                      });
      pod.node_name = chosen.node;
      const auto placed = std::make_shared<const model::pod>(std::move(pod));
      plain.apply(plugins::placement_change{chosen.node, nullptr, placed});
      judge.receive(
        {{model::update<model::pod>{nullptr, pending}, model::update<model::pod>{pending, placed}}});
    }
    CHECK(bound > 20);
    CHECK_EQUAL(std::pair(judge.tally().ranked, judge.tally().sum_of_ranks), {bound, sum_of_ranks});
  }
}

} // namespace usher::test::shadow_suite
