// The promises of reservations and queues in docs/architecture.md, for random jobs in virtual time.

#include "usher/test/support/simulation/job_simulation.hpp"

#include "usher/test/support/dice.hpp"
#include "usher/test/support/test.hpp"

#include <fmt/core.h>

namespace usher::test::job_simulation_suite {

TEST(the promises of reservations and queues hold) {
  using result = job_simulation_result;
  result sum;
  const auto count = seeds(100);
  for (auto seed = first_seed(); seed < first_seed() + count; ++seed) {
    const story told{fmt::format("FIRST_SEED={} SEEDS=1", seed)};
    const auto own = simulate_jobs(seed);
    CHECK_EQUAL(own.broken_promise, "");
    for (const auto part : {&result::jobs_ended, &result::gangs_that_waited, &result::jobs_that_never_fit,
                            &result::reclaimed, &result::preempted})
      sum.*part += own.*part;
  }
  fmt::print(
    "{} seeds: {} jobs ended, {} gangs waited, {} jobs could never fit, {} pods reclaimed, {} preempted\n",
    count, sum.jobs_ended, sum.gangs_that_waited, sum.jobs_that_never_fit, sum.reclaimed, sum.preempted);
  if (count >= 10)
    CHECK(sum.jobs_ended > 30 * count && sum.gangs_that_waited > count && sum.jobs_that_never_fit > count &&
          sum.reclaimed > count && sum.preempted > count);
}

TEST(a planted bug is caught) {
  for (const auto& [planted, promise] :
       {std::pair{job_flaw::no_capability, "no ceiling is passed"},
        std::pair{job_flaw::no_guarantee, "no guarantee is lent"},
        std::pair{job_flaw::no_minimum, "no eviction is in vain"},
        std::pair{job_flaw::no_reservation, "every gang that could fit starts"}}) {
    std::string finding;
    std::uint32_t seed = 0;
    while (!finding.starts_with(promise) && seed < 100)
      finding = simulate_jobs(++seed, planted).broken_promise;
    fmt::print("bug {} at seed {}: {}\n", static_cast<int>(planted), seed, finding);
    CHECK_CONTAINS(finding, promise);
  }
}

} // namespace usher::test::job_simulation_suite
