// MeasuredLoad and Fragmentation in a whole scheduler: polls, wake-ups, expiry, workers and reloads.
#include "usher/model/base/metrics.hpp"
#include "usher/test/support/loads.hpp"
#include "usher/test/support/rig.hpp"

#include <fmt/core.h>

namespace usher::test::placing_suite {
namespace {

using namespace std::chrono_literals;
namespace metrics = model::metrics;

/// The rig's clock starts at this time of day.
std::int64_t now() {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

double reading(rig& scheduler, const model::metric& what, std::string_view label) {
  double sum = 0;
  const auto readings = scheduler.measure();
  for (const auto& [key, series] : readings.all())
    sum += key.first == what.name && std::ranges::count(key.second, label) > 0 ? series.value : 0;
  return sum;
}

std::size_t count_on(const strings& bound, std::string_view node) {
  return std::ranges::count_if(bound, [&](const std::string& each) { return each.ends_with(node); });
}

} // namespace

TEST(a burst between two samples evens out the load with or without workers) {
  for (const auto& workers : {strings{}, strings{"w1", "w2"}}) {
    rig scheduler{
      actors::scheduler_settings{.profiles = scoring_by("MeasuredLoad"), .shards = 2, .workers = workers}};
    const auto node = [](std::string_view name) { return a_node(name).offers("cpu: 10, memory: 1Ti"); };
    scheduler.edit({.nodes = {node("cool"), node("warm"), node("hot")},
                    .objects = {a_node_sample("cool", 1000, now()), a_node_sample("warm", 3000, now()),
                                a_node_sample("hot", 9000, now())}});
    messages::edit_cluster burst;
    for (int i = 0; i < 40; ++i)
      burst.pods.push_back(a_pod(fmt::format("p{}", i)).requests("cpu: 200m"));
    scheduler.edit(burst);
    const auto bound = scheduler.bound();
    CHECK_EQUAL(std::vector{count_on(bound, "cool"), count_on(bound, "warm"), count_on(bound, "hot")},
                std::vector<std::size_t>{25, 15, 0});
  }
}

TEST(load alone leaves no pod pending and a poll wakes none) {
  rig scheduler{scoring_by("MeasuredLoad")};
  scheduler.edit(
    {{a_node("n")}, {a_pod("small"), a_pod("huge").requests("cpu: 9")}, {a_node_sample("n", 9000, now())}});
  CHECK_EQUAL(scheduler.bound(), strings{"small:n"});
  const auto failures = reading(scheduler, metrics::attempts, "unschedulable");
  for (int poll = 0; poll < 5; ++poll) {
    scheduler.edit({.objects = {a_node_sample("n", poll, now()), a_pod_sample("small", poll, now())}});
    scheduler.pass(15s, 5s);
  }
  CHECK_EQUAL(reading(scheduler, metrics::attempts, "unschedulable"), failures);
}

TEST(with a limit only the poll that takes a node below it wakes a pod) {
  rig scheduler{scoring_by("MeasuredLoad", "maxUtilization: {cpu: 50}")};
  scheduler.edit(
    {{a_node("n"), a_node("idle").spec("unschedulable: true")}, {}, {a_node_sample("n", 3000, now())}});
  scheduler.edit({.pods = {a_pod("waits")}});
  CHECK_CONTAINS(scheduler.condition_of("waits"), "1 node(s) had too high a cpu load");
  const auto failures = reading(scheduler, metrics::attempts, "unschedulable");
  for (const int millicores : {3500, 2500, 2000}) {
    scheduler.edit(
      {.objects = {a_node_sample("n", millicores, now()), a_node_sample("idle", millicores / 10, now())}});
    scheduler.pass(15s, 5s);
  }
  CHECK_EQUAL(reading(scheduler, metrics::attempts, "unschedulable"), failures);
  scheduler.edit({.objects = {a_node_sample("n", 1900, now())}});
  CHECK_EQUAL(scheduler.bound(), strings{"waits:n"});
}

TEST(replicas fill a node up to the limit and no further) {
  rig scheduler{
    scoring_by("MeasuredLoad", "strategy: Pack, targetUtilization: {cpu: 90}, maxUtilization: {cpu: 50}")};
  scheduler.edit(
    {{a_node("a"), a_node("b")}, {}, {a_node_sample("a", 100, now()), a_node_sample("b", 0, now())}});
  messages::edit_cluster burst;
  for (int i = 0; i < 12; ++i)
    burst.pods.push_back(replica_of(a_pod(fmt::format("p{}", i)).requests("cpu: 500m"), "web"));
  scheduler.edit(burst);
  const auto bound = scheduler.bound();
  CHECK_EQUAL(std::vector{count_on(bound, "a"), count_on(bound, "b")}, std::vector<std::size_t>{4, 4});
}

TEST(a new node takes pods until their estimates reach the limit) {
  rig scheduler{scoring_by("MeasuredLoad", "maxUtilization: {cpu: 50}, maxSampleAge: 1m")};
  scheduler.edit({{a_node("hot"), a_node("new")}, {}, {a_node_sample("hot", 3000, now())}});
  scheduler.edit({.pods = {a_pod("p").requests("cpu: 2"), a_pod("q").requests("cpu: 1")}});
  CHECK_EQUAL(scheduler.bound(), strings{"p:new"});
  scheduler.pass(70s, 1s); // Now no node has a sample.
  CHECK_EQUAL(scheduler.bound().size(), 2U);
}

TEST(when the samples stop they expire and hold no pod back) {
  rig scheduler{scoring_by("MeasuredLoad", "maxUtilization: {cpu: 50}, maxSampleAge: 1m")};
  scheduler.edit(
    {{a_node("n"), a_node("new").spec("unschedulable: true")}, {}, {a_node_sample("n", 3000, now())}});
  scheduler.edit({.pods = {a_pod("waits")}});
  scheduler.pass(50s, 1s);
  CHECK_EQUAL(scheduler.bound(), strings{});
  CHECK_EQUAL(reading(scheduler, metrics::load_samples, "fresh"), 1);
  scheduler.pass(20s, 1s);
  CHECK_EQUAL(scheduler.bound(), strings{"waits:n"});
  CHECK_EQUAL(reading(scheduler, metrics::load_samples, "expired"), 1);
  CHECK_EQUAL(reading(scheduler, metrics::load_samples, "missing"), 1);
}

TEST(after a reload Fragmentation knows the pods that were pending before) {
  rig scheduler{profile_of()};
  const auto node = [](std::string_view name, int gpus) {
    return a_node(name).offers(fmt::format("example.com/gpu: {}", gpus));
  };
  const auto pod = [](std::string_view name) { return a_pod(name).requests("example.com/gpu: 1"); };
  scheduler.edit({{node("scarce", 1).labels("model: a100"), node("usual", 4)},
                  {pod("picky").spec("nodeSelector: {model: a100}, schedulingGates: [{name: later}]")}});
  scheduler.reconfigure(scoring_by("Fragmentation"));
  scheduler.edit({.pods = {pod("any")}});
  CHECK_EQUAL(scheduler.bound(), strings{"any:usual"});
}

} // namespace usher::test::placing_suite
