#include "usher/cli/runtime.hpp"

#include <algorithm>
#include <fstream>
#include <sched.h>

namespace usher::cli {
namespace {

/// The cores that this process may run on, within its container's CPU limit.
std::size_t usable_cores() {
  cpu_set_t allowed{};
  std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  std::ifstream limit{"/sys/fs/cgroup/cpu.max"};
  if (std::size_t quota = 0, period = 0; limit >> quota >> period && period > 0)
    cores = std::min(cores, (quota + period - 1) / period);
  return std::max<std::size_t>(1, cores);
}

} // namespace

runtime_config::runtime_config(std::size_t shards) {
  // Work stealing polls while idle, and after a pause runs a round's shards one after another.
  set("scheduler.policy", caf::atom("sharing"));
  // Shards are the only work worth doing in parallel. A spare thread would be woken for every message.
  set("scheduler.max-threads", std::min(shards, usable_cores()));
  // With few threads, an actor with a full mailbox must not keep the others waiting.
  set("scheduler.max-throughput", 32);
}

} // namespace usher::cli
