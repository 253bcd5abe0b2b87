#pragma once

#include "usher/model/time.hpp"
#include "usher/plugins/framework/node_table.hpp"

#include <algorithm>

namespace usher::plugins {

/// Limits the time that one attempt spends on devices in one table, since nothing else runs there meanwhile.
///
/// A node may use half of what is left, so that one hard node does not shut out the others. Its first few
/// steps and its first moment are free, so that an easy node is judged however many there are.
class search_clock final : public table_index {
public:
  static constexpr model::duration longest_allowance = std::chrono::seconds{2};

  /// The allowance is renewed for each new attempt.
  void begin_node(std::uint64_t attempt, model::duration allowance) {
    if (std::exchange(attempt_, attempt) != attempt)
      left_ = allowance;
    steps_ = 0;
    started_at_.reset();
  }

  /// These return false once the node's time is up. A slow step is one that is worth reading the clock for.
  bool step() { return ++steps_ % steps_a_reading != 0 || slow_step(); }
  bool slow_step() {
    const auto now = std::chrono::steady_clock::now();
    started_at_ = started_at_.value_or(now);
    return left_ > free_time && now - *started_at_ <= left_ / 2;
  }

  void end_node() {
    if (started_at_)
      left_ -= std::max(std::chrono::steady_clock::now() - *started_at_ - free_time, model::duration{});
  }

private:
  static constexpr std::uint32_t steps_a_reading = 4096;
  static constexpr model::duration free_time = std::chrono::microseconds{100};

  std::uint64_t attempt_ = 0;
  model::duration left_{};
  std::uint32_t steps_ = 0;
  std::optional<model::instant> started_at_;
};

} // namespace usher::plugins
