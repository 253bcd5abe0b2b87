// A scheduler with workers. The simulation has their coming and going, and test/cli their connections.

#include "usher/config/profiles.hpp"
#include "usher/model/base/metrics.hpp"
#include "usher/plugins/built_in.hpp"
#include "usher/test/support/builders.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/rig.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::workers_suite {
namespace {

using namespace std::chrono_literals;
namespace metrics = model::metrics;

plugins::registry plugins_with(const std::vector<script>& scripts) {
  auto known = plugins::built_in_plugins({});
  std::ranges::copy(registry_of(scripts), std::back_inserter(known));
  return known;
}

/// It has 50 nodes. The workers' plugins may behave otherwise than the leader's.
struct scaled : rig {
  explicit scaled(strings workers, const std::vector<script>& own = {},
                  const std::vector<script>& theirs = {})
    : rig({.profiles = build_profiles(config::configuration{}, plugins_with(own), {}),
           .workers = std::move(workers)},
          plugins_with(theirs)) {
    messages::edit_cluster edits;
    for (int i = 0; i < 50; ++i)
      edits.nodes.push_back(a_node{fmt::format("n{}", i)}.labels(fmt::format("zone: z{}", i % 3)));
    edit(edits);
  }

  /// `make` is given each pod's number.
  template <class Maker>
  void create(int count, Maker make) {
    messages::edit_cluster edits;
    for (const int end = pods + count; pods < end; ++pods)
      edits.pods.push_back(make(a_pod{fmt::format("p{}", pods)}, pods));
    edit(edits);
  }

  double without_round() { return measure().of(metrics::decided_ahead).value; }

  int pods = 0;
};

model::pod_ptr alike(const a_pod& pod, int /*number*/) {
  return pod.requests("cpu: 100m");
}

model::pod_ptr unlike(const a_pod& pod, int number) {
  return pod.requests(fmt::format("cpu: {}m", 10 + number % 100));
}

} // namespace

TEST(a run of pods takes one round and changes no placement) {
  for (const auto make : {alike, unlike}) {
    scaled divided{{"a", "b"}};
    scaled alone{{}};
    for (auto* each : {&divided, &alone})
      each->create(320, make);
    CHECK_EQUAL(divided.bound(), alone.bound());
    CHECK_EQUAL(divided.bound().size(), 320);
    CHECK(divided.without_round() > 300);
    CHECK(make == alike ? alone.without_round() > 300 : alone.without_round() == 0);
  }
}

TEST(replicas that are spread share a round too) {
  for (const auto* rule : {"DoNotSchedule", "ScheduleAnyway"}) {
    scaled divided{{"a", "b"}};
    scaled alone{{}};
    for (auto* each : {&divided, &alone})
      each->create(320, [&](const a_pod& pod, int /*number*/) -> model::pod_ptr {
        return pod.labels("app: web")
          .spreads(fmt::format("labelSelector: {{matchLabels: {{app: web}}}}, topologyKey: zone, maxSkew: 1, "
                               "whenUnsatisfiable: {}",
                               rule));
      });
    CHECK_EQUAL(divided.bound(), alone.bound());
    CHECK_EQUAL(divided.bound().size(), 320);
    CHECK(divided.without_round() > 250);
  }
}

TEST(a pod does not wait for slow questions about those behind it) {
  scaled* test = nullptr;
  strings asked;
  const script slow{.filter = [&](const auto& who, const auto&) {
    if (who.pod.name.starts_with("slow") && std::ranges::count(asked, who.pod.name) == 0) {
      CHECK(asked.size() <= test->bound().size() - 64 + 2);
      asked.push_back(who.pod.name);
      test->spend(1s);
    }
    return plugins::verdict{};
  }};
  scaled usher{{"a"}, {{}}, {slow}};
  test = &usher;
  usher.create(64, unlike);
  CHECK(usher.without_round() > 50);
  usher.create(20,
               [](const a_pod&, int number) { return unlike(a_pod{fmt::format("slow{}", number)}, number); });
  CHECK_EQUAL(asked.size(), 20);
  CHECK_EQUAL(usher.bound().size(), 84);
}

TEST(a worker whose shard is stuck is given up and left alone for a while) {
  scaled usher{{"a", "stuck"}};
  usher.create(1, alike);
  usher.pass(19s);
  CHECK(usher.bound().empty());
  usher.pass(1s);
  CHECK_EQUAL(usher.bound().size(), 1);
  usher.pass(4min);
  usher.create(1, alike);
  CHECK_EQUAL(usher.bound().size(), 2);
  CHECK_EQUAL(usher.measure().of(metrics::workers, {"stuck"}).value, 1);
  CHECK_EQUAL(usher.measure().of(metrics::workers_lost).value, 1);
}

TEST(a fault of usher that arises in the workers leaves the pod to the leader) {
  const script broken{
    .filter = [](const auto&, const auto&) -> plugins::verdict { throw std::runtime_error{"no"}; },
    .is_trusted = true};
  scaled usher{{"a", "b"}, {{}}, {broken}};
  usher.create(1, alike);
  CHECK_EQUAL(usher.bound().size(), 1);
  CHECK_EQUAL(usher.measure().of(metrics::workers_lost).value, 2);
  usher.pass(1s);
  CHECK_EQUAL(usher.measure().of(metrics::shards).value, 2);
}

TEST(a plugin that throws in the coordinator leaves the pod to the workers) {
  const script broken{
    .score = [](const auto&, const auto&) -> plugins::points { throw std::runtime_error{"no"}; }};
  scaled usher{{"a", "b"}, {broken}, {{}}};
  usher.create(40, unlike);
  CHECK_EQUAL(usher.bound().size(), 40);
  CHECK_EQUAL(usher.without_round(), 0);
  CHECK_EQUAL(usher.state(), "running");
}

} // namespace usher::test::workers_suite
