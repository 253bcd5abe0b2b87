// What each queue is entitled to.

#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/plugins/runtime/policies.hpp"
#include "usher/test/support/dice.hpp"
#include "usher/test/support/profiles.hpp"
#include "usher/test/support/queues.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace usher::test::fair_shares_suite {
namespace {

struct team {
  std::string spec;
  int demand = 0;
};

/// Of 100 GPUs, for the queues `q0`, `q1` and so on. In a spec, `{G}` stands for the resource.
std::vector<double> shares_of(const std::vector<team>& teams) {
  model::manifests given{.nodes = {a_node{}.offers(gpu_request(100))}, .objects = volcano_markers()};
  for (std::size_t i = 0; i < teams.size(); ++i) {
    const auto name = fmt::format("q{}", i);
    given.objects.push_back(
      a_queue(name, fmt::format(fmt::runtime(teams[i].spec), fmt::arg("G", gpu_resource))));
    for (int number = 0; number < teams[i].demand; ++number)
      given.pods.push_back(a_queued_pod(fmt::format("{}-{}", name, number), name));
  }
  static const auto profiles = profile_of();
  explain::sandbox cluster{given, *profiles};
  std::vector<double> shares;
  for (const auto& queue :
       plugins::queue_policy_in_use(*profiles, cluster.nodes())->report(cluster.nodes())) {
    const auto line =
      std::ranges::find(queue.resources, gpu_resource, &plugins::tenant_report::line::resource);
    shares.push_back(line == queue.resources.end() ? 0 : std::round(line->share * 1000) / 1000);
  }
  return shares;
}

} // namespace

TEST(what a queue does not ask for goes to the others by weight) {
  CHECK_EQUAL(shares_of({{"weight: 3", 100}, {"", 100}}), {75, 25});
  CHECK_EQUAL(shares_of({{"weight: 3", 10}, {"", 100}, {"weight: 2", 100}}), {10, 30, 60});
  CHECK_EQUAL(shares_of({{"", 20}, {"", 30}, {"weight: 9", 0}}), {20, 30, 0});
}

TEST(deserved comes first and then the surplus by priority and weight) {
  CHECK_EQUAL(shares_of({{"deserved: {{{G}: 60}}", 100}, {"", 100}}), {80, 20});
  CHECK_EQUAL(shares_of({{"deserved: {{{G}: 60}}", 100}, {"priority: 1", 30}, {"", 100}}), {65, 30, 5});
  CHECK_EQUAL(shares_of({{"deserved: {{{G}: 90}}", 100}, {"deserved: {{{G}: 30}}", 100}}), {75, 25});
}

TEST(a capability cuts a share and a guarantee keeps one while idle) {
  CHECK_EQUAL(shares_of({{"weight: 9, capability: {{{G}: 30}}", 100}, {"", 100}}), {30, 70});
  CHECK_EQUAL(shares_of({{"guarantee: {{resource: {{{G}: 30}}}}", 0}, {"", 100}}), {30, 70});
}

TEST(a parent divides its own share) {
  CHECK_EQUAL(shares_of({{"", 0}, {"parent: q0, weight: 4", 100}, {"parent: q0", 100}, {"", 100}}),
              {50, 40, 10, 50});
  CHECK_EQUAL(shares_of({{"", 0}, {"parent: q0, weight: 4", 5}, {"parent: q0", 100}, {"", 100}}),
              {50, 5, 45, 50});
}

TEST(shares use up the cluster or meet every demand) {
  for (std::uint32_t seed = 0; seed < seeds(300); ++seed) {
    const story told{fmt::format("seed {}", seed)};
    dice roll{seed};
    std::vector<team> teams;
    std::vector<int> claims;
    for (int count = 1 + roll.below(9); count > 0; --count) {
      const int capability = 1 + roll.below(120);
      teams.push_back(
        {fmt::format("weight: {}, priority: {}, deserved: {{{{{{G}}: {}}}}}, capability: {{{{{{G}}: {}}}}}",
                     1 + roll.below(5), roll.below(2), roll.below(40), capability),
         roll.below(60)});
      claims.push_back(std::min(capability, teams.back().demand));
    }
    const auto shares = shares_of(teams);
    CHECK(std::ranges::equal(shares, claims, std::less_equal{}));
    const auto wanted = std::min(100, std::accumulate(claims.begin(), claims.end(), 0));
    CHECK(std::abs(std::accumulate(shares.begin(), shares.end(), 0.0) - wanted) < 0.01);
  }
}

} // namespace usher::test::fair_shares_suite
