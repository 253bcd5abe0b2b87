#pragma once

#include <cstdint>
#include <string>

namespace usher::test {

/// A bug to plant, to show that the checks can fail. Each hides something from the scheduler.
enum class job_flaw : std::uint8_t { none, no_capability, no_guarantee, no_minimum, no_reservation };

struct job_simulation_result {
  std::string broken_promise; ///< The first, if any.
  std::size_t jobs_ended = 0;
  std::size_t gangs_that_waited = 0;
  std::size_t jobs_that_never_fit = 0;
  std::size_t reclaimed = 0; ///< Pods, and likewise below.
  std::size_t preempted = 0;
};

/// Gangs and lone pods come, run and end on a few nodes, with or without a random tree of queues. It checks
/// by arithmetic of its own that no ceiling is passed, no guarantee is lent, no eviction is in vain, and
/// every gang that could fit starts, although small pods keep coming. With $TRACE it prints what happens.
job_simulation_result simulate_jobs(std::uint32_t seed, job_flaw planted = job_flaw::none);

} // namespace usher::test
