#include "usher/test/support/judge.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::scores_suite {
namespace {

/// With the pod below, n1 would use 25% of its cpu and memory, and n2 75% of its cpu and 25% of its memory.
judge two_nodes(std::string_view plugin_config = {}, const plugins::features& enabled = {}) {
  return judge{{a_node{"n1"}, a_node{"n2"}},
               {a_pod{"old"}.on("n2").requests("cpu: 2, memory: 0")},
               profile_of(fmt::format("pluginConfig: [{}]", plugin_config), {}, enabled)};
}

a_pod quarter() {
  return a_pod{}.requests("cpu: 1, memory: 2Gi");
}

} // namespace

TEST(NodeResourcesFit scores by its strategy) {
  const std::vector<std::pair<std::string, std::vector<plugins::points>>> rows{
    {"type: LeastAllocated", {75, 50}},
    {"type: MostAllocated", {25, 50}},
    {"type: MostAllocated, resources: [{name: cpu, weight: 3}, {name: memory}]", {25, 62}},
    {"type: MostAllocated, resources: [{name: cpu}, {name: example.com/gpu, weight: 9}]", {25, 75}},
    {"type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 0, score: 10}, "
     "{utilization: 50, score: 0}]}",
     {50, 50}}, // A resource that scores 0 is left out of the mean.
    {"type: RequestedToCapacityRatio, requestedToCapacityRatio: {shape: [{utilization: 30, score: 1}, "
     "{utilization: 100, score: 8}]}",
     {10, 33}},
  };
  for (const auto& [strategy, wanted] : rows) {
    const story told{strategy};
    const auto cluster =
      two_nodes(fmt::format("{{name: NodeResourcesFit, args: {{scoringStrategy: {{{}}}}}}}", strategy));
    CHECK_EQUAL(cluster.scores(quarter(), "NodeResourcesFit"), wanted);
  }
}

TEST(NodeResourcesBalancedAllocation prefers equal shares) {
  constexpr std::string_view name = "NodeResourcesBalancedAllocation";
  CHECK_EQUAL(two_nodes().scores(quarter(), name), {100, 75});
  CHECK_EQUAL(two_nodes().scores(a_pod{}, name), {});

  const auto by_change = two_nodes({}, {.score_balance_by_change = true});
  CHECK_EQUAL(by_change.scores(quarter(), name), {75, 75});
  CHECK_EQUAL(by_change.scores(a_pod{}.requests("memory: 4Gi"), name), {62, 87});
}

TEST(TaintToleration prefers fewer soft taints) {
  const judge cluster{
    {a_node{"n1"}, a_node{"n2"}.spec("taints: [{key: a, effect: PreferNoSchedule}]"),
     a_node{"n3"}.spec("taints: [{key: a, effect: PreferNoSchedule}, {key: b, effect: PreferNoSchedule}]")}};
  CHECK_EQUAL(cluster.scores(a_pod{}, "TaintToleration"), {100, 50, 0});
  CHECK_EQUAL(cluster.scores(a_pod{}.spec("tolerations: [{key: a}]"), "TaintToleration"), {100, 100, 0});
}

TEST(NodeAffinity scales the sum of the preferences) {
  const judge cluster{{a_node{"n1"}, a_node{"n2"}.labels("a: ''"), a_node{"n3"}.labels("a: '', b: ''")}};
  const auto picky =
    a_pod{}.spec(R"(affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
    {weight: 10, preference: {matchExpressions: [{key: a, operator: Exists}]}},
    {weight: 20, preference: {matchExpressions: [{key: b, operator: Exists}]}}]}})");
  CHECK_EQUAL(cluster.scores(picky, "NodeAffinity"), {0, 33, 100});
  CHECK_EQUAL(cluster.decide(picky), "n3");
}

TEST(ImageLocality weighs an image by its size and spread) {
  const judge cluster{
    {a_node{"n1"}, a_node{"n2"}.with("status: {images: [{names: ['app:latest'], sizeBytes: 1048576000}]}")}};
  CHECK_EQUAL(cluster.scores(a_pod{}, "ImageLocality"), {0, 48}); // 100 × (500 − 23) / (1000 − 23)
  CHECK_EQUAL(cluster.scores(a_pod{}.container("image: 'app:2'"), "ImageLocality"), {});
}

TEST(the total is the weighted sum) {
  // TaintToleration gives 3 × 100, and then come NodeResourcesFit and the balance.
  CHECK_EQUAL(two_nodes().rank(quarter()).feasible.at(0).total, 300 + 75 + 100);
}

TEST(a tie goes to the node chosen longest ago and then to the first name) {
  using plugins::candidate;
  CHECK(candidate{"z", 9, 2}.beats({"a", 0, 1}));
  CHECK(candidate{"z", 3, 1}.beats({"a", 4, 1}));
  CHECK(candidate{"a", 0, 1}.beats({"b", 0, 1}));
  CHECK(!candidate{"b", 0, 1}.beats({"a", 0, 1}));
}

TEST(a nominated node wins unscored if it fits) {
  CHECK_EQUAL(two_nodes().decide(quarter().with("status: {nominatedNodeName: n2}")), "n2");
  CHECK_EQUAL(two_nodes().decide(quarter().requests("cpu: 3").with("status: {nominatedNodeName: n2}")), "n1");
}

} // namespace usher::test::scores_suite
