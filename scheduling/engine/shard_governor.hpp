#pragma once

#include "usher/model/base/time.hpp"

#include <vector>

namespace usher::scheduling {

/// Chooses how many shards to use. More of them share the work of a decision, but a round between threads
/// costs more than most decisions do. So it goes by how long the shards have lately had to work.
class shard_governor {
public:
  /// What waking other threads and waiting for them adds to a decision, and what each one adds to that.
  static constexpr model::duration cost_of_sharing = std::chrono::microseconds{150};
  static constexpr model::duration cost_of_a_shard = std::chrono::microseconds{10};
  /// For each node and pod, when the shards are rebuilt.
  static constexpr model::duration cost_of_moving = std::chrono::microseconds{4};

  explicit shard_governor(std::size_t most) : most_(most) {}

  /// `work` is the sum over the shards for one decision, and `objects` how many nodes and pods there are.
  /// Returns the count to use from now on. It changes once the wrong one has cost as much as moving will.
  std::size_t after_decision(model::duration work, std::size_t objects);

private:
  std::size_t most_;
  std::size_t current_ = 1;
  std::vector<model::duration> recent_;
  model::duration lost_{};
};

} // namespace usher::scheduling
