#pragma once

#include "usher/model/base/time.hpp"

#include <deque>

namespace usher::actors {

/// Allows a few restarts a minute. More than that means that restarting does not help.
class restart_budget {
public:
  static constexpr std::size_t a_minute = 5;

  [[nodiscard]] bool spend(model::instant now) {
    while (!restarts_.empty() && now - restarts_.front() >= std::chrono::minutes{1})
      restarts_.pop_front();
    restarts_.push_back(now);
    return restarts_.size() <= a_minute;
  }

private:
  std::deque<model::instant> restarts_;
};

} // namespace usher::actors
