#pragma once

#include "usher/model/base/time.hpp"

namespace usher::plugins {

struct out_of_time {};

/// Limits the time of one search on one node. It starts at its first reading, which most searches never come
/// to.
class search_clock {
public:
  /// With a limit below zero, that first reading is too late.
  explicit search_clock(model::duration limit, model::clock now = std::chrono::steady_clock::now)
    : limit_(limit), now_(std::move(now)) {}

  /// These throw out_of_time. A slow step is one that is worth reading the clock for.
  void step() {
    if (++steps_ % steps_a_reading == 0)
      slow_step();
  }

  void slow_step() {
    const auto now = now_();
    started_at_ = started_at_.value_or(now);
    if (now - *started_at_ > limit_)
      throw out_of_time{};
  }

  model::duration used() const { return started_at_ ? now_() - *started_at_ : model::duration{}; }

private:
  static constexpr std::uint32_t steps_a_reading = 1024;

  model::duration limit_;
  model::clock now_;
  std::uint32_t steps_ = 0;
  std::optional<model::instant> started_at_;
};

} // namespace usher::plugins
