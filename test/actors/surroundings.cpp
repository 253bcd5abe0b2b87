// The promises of docs/api-server.md, for whole schedulers with their informers and API clients.

#include "usher/test/support/surroundings/surroundings.hpp"

#include "usher/test/support/dice.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::surroundings_suite {

TEST(the promises hold in failing surroundings) {
  constexpr std::uint32_t usual_count = 60;
  surroundings_result sum;
  const auto count = seeds(usual_count);
  for (auto seed = first_seed(); seed < first_seed() + count; ++seed) {
    const story told{fmt::format("FIRST_SEED={} SEEDS=1 TRACE=1", seed)};
    const auto result = simulate_surroundings(seed);
    CHECK_EQUAL(result.broken_promise, "");
    for (const auto& [what, times] : result.counts)
      sum.counts[what] += times;
    for (const auto& [what, peak] : result.peaks)
      sum.peaks[what] = std::max(sum.peaks[what], peak);
  }
  for (const auto& [what, times] : sum.counts)
    fmt::print("{:>9} {}\n", times, what);
  for (const auto& [what, peak] : sum.peaks)
    fmt::print("{:>9} {}, at most\n", peak, what);
  if (count < usual_count) // A replay need not meet every fault.
    return;

  strings expected{"bindings",
                   "evictions",
                   "releases of the Lease",
                   "long terms",
                   "mishaps with a slow write in flight",
                   "commits that nobody waited for",
                   "pages before the last",
                   "lists that were streamed",
                   "watches that were too old",
                   "lists that were too old",
                   "starts while all is refused",
                   "pods bound in time beside a fault"};
  for (std::size_t each = 0; each < fault_count; ++each)
    expected.push_back(name_of(static_cast<fault>(each)));
  for (const auto& what : expected) {
    const story told{what};
    CHECK(sum.counts[what] > 0);
  }
}

TEST(a leader that ends with slow writes in flight leaves none to its successor) {
  for (const auto mishap : {fault::killed, fault::frozen, fault::stopped}) {
    for (auto seed = first_seed(); seed < first_seed() + seeds(60) / 6; ++seed) {
      const story told{fmt::format("{}, at seed {}", name_of(mishap), seed)};
      CHECK_EQUAL(
        simulate_surroundings(seed, server_flaw::none, {fault::slow_webhook, mishap}).broken_promise, "");
    }
  }
}

TEST(a seed repeats exactly) {
  CHECK_EQUAL(simulate_surroundings(7), simulate_surroundings(7));
  CHECK(simulate_surroundings(7) != simulate_surroundings(8));
}

TEST(a planted flaw is caught) {
  using enum server_flaw;
  struct row {
    server_flaw planted;
    std::string promise;
    std::vector<fault> only; ///< For a flaw that shows only beside these.
  };
  const std::vector<row> rows{
    {timeout_is_ignored, "no write commits under another's Lease", {fault::slow_webhook, fault::killed}},
    {timeout_is_stripped, "every Binding carries a time-out"},
    {limit_is_stripped, "every list has a limit"},
    {consistent_lists_lag, "no node is overcommitted"},
    {probes_need_no_etcd, "a leader is not blind for long", {fault::etcd_lost_and_noticed}},
    {budgets_are_hidden, "no pod under a budget is evicted"},
    {pod_groups_are_hidden, "a gang that cannot fit has no member bound"},
    {watches_skip_deletions, "once calm, every pod that fits is bound"},
    {conditions_are_dropped, "once calm, every pod that waits says why"},
    {webhook_takes_all_namespaces, "pods are bound in time beside a fault", {fault::slow_webhook}},
    {pages_never_end, "there is no hot loop"},
  };
  for (const auto& [planted, promise, only] : rows) {
    std::string finding;
    std::uint32_t seed = 0;
    while (!finding.starts_with(promise) && seed < 200)
      finding = simulate_surroundings(++seed, planted, only).broken_promise;
    fmt::print("flaw {} at seed {}: {}\n", static_cast<int>(planted), seed, finding);
    CHECK_CONTAINS(finding, promise);
  }
}

} // namespace usher::test::surroundings_suite
