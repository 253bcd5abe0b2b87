#pragma once

#include "usher/plugins/framework/simd.hpp"

#include <cstddef>

namespace usher::scheduling {

/// None of these changes a decision.
struct engine_settings {
  /// For remembered columns, over all shards. 0 remembers nothing.
  std::size_t cache_bytes = 64 << 20;
  /// Whether plugins' scanners stand in for their per-node rules.
  bool scans = true;
  plugins::instruction_set instructions = plugins::best_instruction_set();
};

} // namespace usher::scheduling
