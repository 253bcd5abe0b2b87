// Promises 3 to 5 of docs/architecture.md, and all or nothing for gangs, for two replicas under every fault
// at once.

#include "usher/test/support/simulation/simulation.hpp"

#include "usher/test/support/dice.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::simulation_suite {

TEST(the promises hold through failovers and faults) {
  simulation_result sum;
  const auto count = seeds(300);
  for (auto seed = first_seed(); seed < first_seed() + count; ++seed) {
    const story told{fmt::format("FIRST_SEED={} SEEDS=1", seed)};
    const auto result = simulate(seed);
    CHECK_EQUAL(result.broken_promise, "");
    for (const auto part :
         {&simulation_result::steps, &simulation_result::bindings, &simulation_result::evictions,
          &simulation_result::amendments, &simulation_result::leaders, &simulation_result::fenced_writes,
          &simulation_result::late_commits, &simulation_result::workers_joined,
          &simulation_result::worker_answers, &simulation_result::late_answers,
          &simulation_result::whole_gangs})
      sum.*part += result.*part;
  }
  fmt::print("{} seeds: {} steps, {} bindings, {} evictions, {} amendments, {} leaders, {} fenced writes, {} "
             "late commits, {} workers joined, {} answers from them, {} late ones, {} whole gangs\n",
             count, sum.steps, sum.bindings, sum.evictions, sum.amendments, sum.leaders, sum.fenced_writes,
             sum.late_commits, sum.workers_joined, sum.worker_answers, sum.late_answers, sum.whole_gangs);
  if (count >= 10) // Or else the faults have crowded out the work, or never struck.
    CHECK(sum.bindings > 20 * count && sum.leaders > 2 * count && sum.evictions > 0 &&
          sum.amendments > count && sum.fenced_writes > 0 && sum.late_commits > 0 &&
          sum.workers_joined > 2 * count && sum.worker_answers > 20 * count && sum.late_answers > 0 &&
          sum.whole_gangs > count / 5);
}

TEST(a seed repeats exactly) {
  CHECK_EQUAL(simulate(7), simulate(7));
  CHECK(simulate(7) != simulate(8));
}

TEST(a planted bug is caught) {
  for (const auto& [planted, promise] :
       {std::pair{flaw::permit_is_ignored, "no node is overcommitted"},
        std::pair{flaw::catching_up_reads_a_cache, "no node is overcommitted"},
        std::pair{flaw::returns_are_lost, "no pod is forgotten"},
        std::pair{flaw::holds_end_with_bindings, "no device is given twice"},
        std::pair{flaw::nodes_move_without_pods, "no node is overcommitted"},
        std::pair{flaw::gangs_are_understated, "all or nothing"}}) {
    std::string finding;
    std::uint32_t seed = 0;
    while (!finding.starts_with(promise) && seed < 300)
      finding = simulate(++seed, planted).broken_promise;
    fmt::print("bug {} at seed {}: {}\n", static_cast<int>(planted), seed, finding);
    CHECK_CONTAINS(finding, promise);
  }
}

TEST(pods are moved safely through failovers and faults) {
  simulation_result sum;
  const auto count = seeds(100);
  for (auto seed = first_seed(); seed < first_seed() + count; ++seed) {
    const story told{fmt::format("FIRST_SEED={} SEEDS=1", seed)};
    const auto result = simulate_moves(seed);
    CHECK_EQUAL(result.broken_promise, "");
    for (const auto part :
         {&simulation_result::moves, &simulation_result::landings, &simulation_result::leaders})
      sum.*part += result.*part;
  }
  fmt::print("{} seeds: {} moves, {} landings checked, {} leaders\n", count, sum.moves, sum.landings,
             sum.leaders);
  if (count >= 10)
    CHECK(sum.landings > 3 * count && sum.leaders > 2 * count);
}

TEST(a planted bug in moves is caught) {
  for (const auto& [planted, promise] :
       {std::pair{flaw::placeholders_are_lost, "the room for a replacement is kept"},
        std::pair{flaw::stored_moves_are_lost, "each replacement lands where it was planned"}}) {
    std::string finding;
    std::uint32_t seed = 0;
    while (!finding.starts_with(promise) && seed < 300)
      finding = simulate_moves(++seed, planted).broken_promise;
    fmt::print("bug {} at seed {}: {}\n", static_cast<int>(planted), seed, finding);
    CHECK_CONTAINS(finding, promise);
  }
}

} // namespace usher::test::simulation_suite
