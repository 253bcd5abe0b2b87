#pragma once

#include "usher/model/base/time.hpp"

#include <map>

namespace usher::test {

/// The virtual clock of all that is outside the schedulers, and what is due on it.
class timeline {
public:
  static constexpr auto never = model::duration::max();

  /// Since the start.
  model::duration now() const { return now_; }
  model::duration next_due() const { return due_.empty() ? never : due_.begin()->first; }

  /// Actions that are due at one time run in the order in which they were added.
  void after(model::duration delay, std::function<void()> action) {
    due_.emplace(now_ + delay, std::move(action));
  }

  /// `when` is no later than `next_due`.
  void advance_to(model::duration when) {
    now_ = when;
    while (next_due() <= now_)
      due_.extract(due_.begin()).mapped()();
  }

private:
  model::duration now_{};
  std::multimap<model::duration, std::function<void()>> due_;
};

} // namespace usher::test
