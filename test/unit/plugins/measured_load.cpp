// What a node's load is taken to be, as samples and pods come and go, and how it is scored.
#include "usher/plugins/indexes/load/node_loads.hpp"
#include "usher/plugins/indexes/node_local/update_local_objects.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/judge.hpp"
#include "usher/test/support/loads.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::measured_load_suite {
namespace {

using namespace plugins;

constexpr std::int64_t noon = 1'800'000'000;
constexpr std::int64_t long_ago = noon - 3600;

a_pod running(std::string_view name, std::string_view cpu, std::string_view node = "n1") {
  return started_at(a_pod(name).requests(fmt::format("cpu: {}", cpu)).on(node), long_ago);
}

/// The node `n1`, at noon.
struct cluster {
  explicit cluster(std::string_view args = {}, const features& enabled = {})
    : profiles(scoring_by("MeasuredLoad", args, enabled)) {
    profiles->prepare_table(table);
    table.apply(node_change{nullptr, a_node("n1")});
    at(noon);
  }

  void at(std::int64_t time) { table.set_time(std::chrono::system_clock::from_time_t(time)); }
  void put(const model::object_ptr& sample) { table.apply(object_change{nullptr, sample}); }

  model::pod_ptr add(const a_pod& bound) {
    auto pod = bound.decoded(profiles->decoding);
    table.apply(placement_change{pod->node_name, nullptr, pod});
    return pod;
  }

  model::pod_ptr reserve(const a_pod& pending) {
    update_local_objects(table);
    const auto pod = pending.decoded(profiles->decoding);
    const auto& loads = table.index<node_loads>();
    const reserved_load reserved{loads.estimate(*pod).use, loads.time_of_arrival(table)};
    table.apply(placement_change{"n1", nullptr, pod, 1, {reserved.as_reservation()}});
    return pod;
  }

  std::int64_t cpu() {
    update_local_objects(table);
    return load_of(*table.find("n1")).cpu;
  }

  std::int64_t estimate(const a_pod& pod) {
    update_local_objects(table);
    return table.index<node_loads>().estimate(*pod.decoded(profiles->decoding)).use.cpu;
  }

  profiles_ptr profiles;
  node_table table;
};

} // namespace

TEST(a pod counts by its estimate from Reserve until a sample covers it) {
  cluster one;
  one.put(a_node_sample("n1", 1000, noon - 20));
  one.reserve(a_pod("new").requests("cpu: 500m"));
  CHECK(update_local_objects(one.table).empty()); // No shard has to be told.
  CHECK_EQUAL(one.cpu(), 1500);
  one.at(noon + 30);
  one.put(a_node_sample("n1", 1000, noon - 5));
  CHECK_EQUAL(one.cpu(), 1500);
  one.put(a_node_sample("n1", 1100, noon + 25));
  one.put(a_pod_sample("new", 100, noon + 25));
  CHECK_EQUAL(one.cpu(), 1500); // It is still starting, and what it uses so far is not counted twice.
  one.at(noon + 70);
  one.put(a_node_sample("n1", 1200, noon + 65));
  CHECK_EQUAL(one.cpu(), 1200);
}

TEST(a pod that pulls its image counts until it has a sample of its own) {
  cluster one;
  one.add(running("old", "1"));
  one.reserve(a_pod("new").requests("cpu: 500m"));
  const auto poll = [&](std::int64_t time) {
    one.at(time);
    one.put(a_node_sample("n1", 1000, time));
    one.put(a_pod_sample("old", 1000, time));
    return one.cpu();
  };
  CHECK_EQUAL(poll(noon + 300), 1500);
  CHECK_EQUAL(poll(noon + 700), 1000); // It may never run.
}

TEST(after a restart only the pods that are newer than the sample are estimated) {
  cluster one;
  one.put(a_node_sample("n1", 1000, noon - 20));
  one.add(running("old", "2"));
  CHECK_EQUAL(one.cpu(), 1000);
  one.add(started_at(a_pod("young").requests("cpu: 300m").on("n1"), noon - 10));
  one.add(a_pod("just-bound").requests("cpu: 40m").on("n1").with("status: {phase: Pending}"));
  CHECK_EQUAL(one.cpu(), 1340);
}

TEST(a pod that has left is taken off until the next sample) {
  cluster one;
  one.put(a_node_sample("n1", 3000, noon - 20));
  one.put(a_pod_sample("old", 2500, noon - 20));
  const auto old = one.add(running("old", "100m"));
  CHECK_EQUAL(one.cpu(), 3000);
  one.table.apply(placement_change{"n1", old, old}); // An update is a removal and an addition.
  CHECK_EQUAL(one.cpu(), 3000);
  one.table.apply(placement_change{"n1", old, nullptr});
  CHECK_EQUAL(one.cpu(), 500);
  one.at(noon + 30);
  one.put(a_node_sample("n1", 600, noon + 20));
  CHECK_EQUAL(one.cpu(), 600);
}

TEST(the estimate comes from the owner and then from the Deployment and then from requests) {
  cluster one;
  const auto revision = [](const a_pod& pod, std::string_view hash) {
    return replica_of(pod.labels(fmt::format("pod-template-hash: {}", hash)), fmt::format("web-{}", hash));
  };
  const auto of_a_job = [](const a_pod& pod) {
    return pod.with(
      "metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: j, controller: true}]}");
  };
  one.add(revision(running("a", "1"), "v1"));
  one.add(revision(running("b", "1"), "v1"));
  one.add(of_a_job(running("c", "1")));
  one.add(replica_of(started_at(a_pod("d").on("n1"), noon - 30), "young"));
  for (const auto& [pod, millicores] : {std::pair{"a", 200}, {"b", 400}, {"c", 50}, {"d", 2000}})
    one.put(a_pod_sample(pod, millicores, noon));
  const auto next = a_pod("next").requests("cpu: 1");
  CHECK_EQUAL(one.estimate(revision(next, "v1")), 300);
  CHECK_EQUAL(one.estimate(revision(next, "v2")), 300);
  CHECK_EQUAL(one.estimate(revision(next, "v1").in("other")), 1000);
  CHECK_EQUAL(one.estimate(of_a_job(next)), 50);
  CHECK_EQUAL(one.estimate(replica_of(next, "young")), 2000); // Pods that are starting can only raise it.
  CHECK_EQUAL(one.estimate(replica_of(next.requests("cpu: 3"), "young")), 3000);
  CHECK_EQUAL(one.estimate(next), 1000);
  CHECK_EQUAL(one.estimate(a_pod("best-effort")), 100);
  one.at(noon + 600);
  CHECK_EQUAL(one.estimate(revision(next, "v1")), 1000);
}

TEST(among many owners a new one is taken to use at least as much as a usual pod) {
  cluster one;
  for (int i = 0; i < 20; ++i) {
    const auto name = fmt::format("p{}", i);
    one.add(replica_of(running(name, "10m"), name));
    one.put(a_pod_sample(name, 400, noon));
  }
  CHECK_EQUAL(one.estimate(a_pod().requests("cpu: 10m")), 400);
  CHECK_EQUAL(one.estimate(a_pod().container("resources: {requests: {cpu: 10m}, limits: {cpu: 50m}}")), 50);
}

TEST(a node without a fresh sample is judged by requests) {
  cluster one;
  one.add(running("old", "2"));
  CHECK_EQUAL(one.cpu(), 2000);
  one.put(a_node_sample("n1", 300, noon));
  one.at(noon + 179);
  CHECK_EQUAL(one.cpu(), 300);
  const auto due = one.table.index<node_loads>().next_expiry();
  CHECK(due && due <= std::chrono::system_clock::from_time_t(noon + 192));
  one.table.set_time(due.value_or(model::timestamp{}));
  CHECK_EQUAL(one.cpu(), 2000);
  one.put(
    a_node_sample("n1", 300, noon + 9999)); // Its clock is fast, which must not keep the sample for ever.
  CHECK_EQUAL(one.cpu(), 300);
  one.at(noon + 400);
  CHECK_EQUAL(one.cpu(), 2000);
}

TEST(but a pod that is known to use more counts with that) {
  cluster one;
  one.add(running("hog", "100m"));
  one.add(running("idle", "1"));
  one.put(a_pod_sample("hog", 2000, noon));
  one.put(a_pod_sample("idle", 10, noon));
  CHECK_EQUAL(one.cpu(), 3000);
}

TEST(in files the time is that of the newest sample) {
  cluster one{"", {.is_recorded = true}};
  one.add(running("old", "2"));
  one.put(a_node_sample("n1", 300, long_ago + 100));
  one.add(a_pod("written-by-hand").on("n1").requests("cpu: 1"));
  CHECK_EQUAL(one.cpu(), 300);
  one.put(a_node_sample("other", 300, long_ago + 281));
  CHECK_EQUAL(one.cpu(), 3000);
}

TEST(the load that is kept up is the one that is worked out afresh) {
  for (std::uint32_t seed = 1; seed <= seeds(30); ++seed) {
    dice roll{seed};
    cluster one;
    std::vector<model::pod_ptr> pods;
    for (std::int64_t step = 0, now = noon; step < 200; ++step, one.at(now += roll.below(20))) {
      const auto pod =
        replica_of(a_pod(fmt::format("p{}", step)).requests("cpu: 100m"), fmt::format("r{}", roll.below(4)));
      if (roll.one_in(2))
        pods.push_back(roll.one_in(2) ? one.reserve(pod)
                                      : one.add(started_at(pod.on("n1"), now - roll.below(200))));
      if (roll.one_in(4))
        one.put(a_node_sample("n1", roll.below(4000), now - roll.below(60)));
      one.put(a_pod_sample(fmt::format("p{}", roll.below(step + 1)), roll.below(500), now - roll.below(60)));
      if (!pods.empty() && roll.one_in(3)) {
        std::swap(roll.element_of(pods), pods.back());
        one.table.apply(placement_change{"n1", pods.back(), nullptr});
        pods.pop_back();
      }
      const story told{fmt::format("seed {}, step {}", seed, step)};
      const auto kept = one.cpu();
      if (!CHECK_EQUAL(kept, one.table.index<node_loads>().report_on(*one.table.find("n1")).parts.load.cpu))
        return;
    }
  }
}

TEST(spreading takes the least loaded node and packing the fullest under its target) {
  const std::vector<model::node_ptr> nodes{a_node("a"), a_node("b"), a_node("c"), a_node("d")};
  struct row {
    std::string args;
    std::vector<int> millicores;
    std::string chosen;
  };
  const row rows[] = {
    {"", {2000, 400, 3000, 1000}, "b"},
    {"", {9000, 5000, 7000, 8000}, "b"}, // All are past their allocatable.
    {"strategy: Pack", {2000, 400, 3000, 1000}, "a"},
    {"strategy: Pack", {1000, 1000, 1010, 1000}, "c"},
    {"strategy: Pack", {2350, 0, 3000, 3500}, "b"}, // The pod would take the first past 60%.
    {"strategy: Pack", {3500, 2600, 3000, 3900}, "b"},
    {"strategy: Pack, targetUtilization: {cpu: 90}", {2000, 400, 3000, 1000}, "c"},
    {"maxUtilization: {cpu: 50}",
     {2000, 2400, 3000, 2000},
     "0/4 nodes are available: 4 node(s) had too high a cpu load."},
  };
  for (const auto& [args, millicores, chosen] : rows) {
    const story told{args + show(millicores)};
    std::vector<model::object_ptr> samples;
    samples.reserve(nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i)
      samples.push_back(a_node_sample(nodes[i]->name, millicores[i], noon));
    const judge cluster{nodes, {}, scoring_by("MeasuredLoad", args, {.is_recorded = true}), samples};
    CHECK_EQUAL(cluster.decide(a_pod().requests("cpu: 100m")).substr(0, chosen.size()), chosen);
  }
}

TEST(memory counts as cpu does) {
  const judge cluster{{a_node("a"), a_node("b")},
                      {},
                      scoring_by("MeasuredLoad", "", {.is_recorded = true}),
                      {a_node_sample("a", 0, noon, std::int64_t{7} << 30),
                       a_node_sample("b", 2000, noon, std::int64_t{4} << 30)}};
  CHECK_EQUAL(cluster.decide(a_pod()), "b");
}

TEST(bad args are refused by name) {
  for (const auto& [args, complaint] :
       {std::pair{"strategy: Even", "strategy"},
        {"targetUtilization: {cpu: 50}", "has no effect with the strategy Spread"},
        {"strategy: Pack, targetUtilization: {cpu: 0}", "targetUtilization.cpu"},
        {"maxUtilization: {gpu: 50}", "maxUtilization.gpu"},
        {"maxUtilization: 80", "maxUtilization"},
        {"pollInterval: 10ms", R"(pollInterval: "10ms" is out of range)"},
        {"pollInterval: 5m", "would expire between polls"}})
    CHECK_CONTAINS(refusal_of([args = args] { scoring_by("MeasuredLoad", args); }), complaint);
}

} // namespace usher::test::measured_load_suite
