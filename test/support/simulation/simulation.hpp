#pragma once

#include <cstdint>
#include <string>

namespace usher::test {

/// A bug to plant, to show that the checks can fail.
enum class flaw : std::uint8_t {
  none,
  permit_is_ignored,
  catching_up_reads_a_cache,
  returns_are_lost,        ///< The queue does not get rejected pods back.
  holds_end_with_bindings, ///< Even if the watch has yet to show the claim.
  nodes_move_without_pods, ///< To a worker.
  gangs_are_understated,   ///< The scheduler is told that one member is enough.
  placeholders_are_lost,   ///< On their way to the shards.
  stored_moves_are_lost,   ///< So the next leader knows of no move.
};

struct simulation_result {
  std::string broken_promise; ///< The first, if any.
  std::size_t steps = 0;
  std::size_t bindings = 0;
  std::size_t evictions = 0;
  std::size_t amendments = 0;
  std::size_t whole_gangs = 0;
  std::size_t leaders = 0;
  std::size_t fenced_writes = 0;
  std::size_t late_commits = 0;
  std::size_t workers_joined = 0;
  std::size_t worker_answers = 0;
  std::size_t late_answers = 0; ///< From workers that had been given up.
  std::size_t moves = 0;
  std::size_t landings = 0; ///< Of replacements, on their targets.
  bool operator==(const simulation_result&) const = default;
};

/// Two whole schedulers contend for a Lease on one cluster, with churn, and are killed, frozen, stopped,
/// reconfigured and made to throw. Watches lag, and requests are refused, lose their answers or commit late.
/// Some clusters have gangs, and some of those queues. Half of the schedulers have workers, which come and go
/// in every way. Then the faults cease. The seed decides all of that, and the order of messages.
simulation_result simulate(std::uint32_t seed, flaw planted = flaw::none);
/// The same with schedulers that rebalance, on workloads that need it. Now and then both are killed at once.
simulation_result simulate_moves(std::uint32_t seed, flaw planted = flaw::none);

} // namespace usher::test
