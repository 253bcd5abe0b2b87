#pragma once

#include "usher/model/time.hpp"

#include <algorithm>

namespace usher::plugins {

struct out_of_time {};

/// Limits the time that one attempt spends on devices in one shard, since nothing else runs there meanwhile.
///
/// A node may use half of what is left, so that one hard node does not shut out the others. Its first moment
/// is free, so that easy nodes are judged however many there are. Only if slow steps have overdrawn the
/// allowance by as much again is a node refused those.
class search_clock {
public:
  static constexpr model::duration longest_allowance = std::chrono::seconds{2};

  explicit search_clock(model::duration allowance) : allowance_(allowance), left_(allowance) {}

  void begin_node() {
    steps_ = 0;
    started_at_.reset();
  }

  /// These throw out_of_time. A slow step is one that is worth reading the clock for.
  void step() {
    if (++steps_ % steps_a_reading == 0)
      slow_step();
  }

  void slow_step() {
    const auto now = std::chrono::steady_clock::now();
    started_at_ = started_at_.value_or(now);
    if (left_ < -allowance_ || now - *started_at_ > free_time + std::max(left_ / 2, model::duration{}))
      throw out_of_time{};
  }

  void end_node() {
    if (started_at_)
      left_ -= std::max(std::chrono::steady_clock::now() - *started_at_ - free_time, model::duration{});
  }

private:
  static constexpr std::uint32_t steps_a_reading = 1024;
  static constexpr model::duration free_time = std::chrono::microseconds{200};

  model::duration allowance_;
  model::duration left_;
  std::uint32_t steps_ = 0;
  std::optional<model::instant> started_at_;
};

} // namespace usher::plugins
