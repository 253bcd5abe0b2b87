#pragma once

#include "usher/model/logger.hpp"
#include "usher/plugins/framework/profile.hpp"

namespace usher::actors {

using namespace std::chrono_literals;

/// None of these changes a decision.
struct engine_settings {
  /// For remembered columns, over all shards. 0 remembers nothing.
  std::size_t cache_bytes = 64 << 20;
  /// Whether plugins' scanners stand in for their per-node rules.
  bool scans = true;
  plugins::instruction_set instructions = plugins::best_instruction_set();
};

struct queue_settings {
  model::duration initial_backoff = 1s;
  model::duration max_backoff = 10s;
  /// A rejected pod is tried again after this long, even if nothing seems to have changed.
  model::duration max_parked = 5min;
  /// Whether a rejected pod may cut its back-off short while no other pod is ready.
  bool pop_from_backoff = true;
  /// Each such attempt that fails delays the next by this, once a second's worth have been made. So hopeless
  /// pods that keep being woken cannot take a whole core.
  model::duration early_failure_cost = 5ms;
};

struct scheduler_settings {
  plugins::profiles_ptr profiles;
  std::size_t shards = 1;
  /// If set, `shards` is only the limit, and the coordinator uses as many as the work is worth.
  bool adapts_shards = false;
  /// Whether each shard but the first runs on a thread of its own, rather than on the actor system's.
  bool has_shard_threads = false;
  engine_settings engine;
  queue_settings queue;
  /// How many bindings may be ready or in flight. No pod is decided while the window is full.
  std::size_t bind_window = 128;
  /// For simulations: no back-off ends, nothing times out, and a preemptor is placed before the next pod
  /// is decided. So a result does not depend on the machine.
  bool time_stands_still = false;
  model::logger log;
};

} // namespace usher::actors
