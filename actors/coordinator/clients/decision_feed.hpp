#pragma once

#include "usher/messages/decisions.hpp"

#include <deque>
#include <optional>
#include <span>
#include <utility>

namespace usher::actors {

/// The reports that one follower has yet to be sent.
class decision_feed {
public:
  static constexpr std::size_t most_unsent = 1 << 16;

  void add(std::span<const messages::decision_report> reports) {
    unsent_.insert(unsent_.end(), reports.begin(), reports.end());
    for (; unsent_.size() > most_unsent; ++missed_)
      unsent_.pop_front();
  }

  /// A batch to send now. The next one waits for `taken`.
  std::optional<messages::decisions> next() {
    if (unsent_.empty() || std::exchange(is_outstanding_, true))
      return std::nullopt;
    const auto reports = std::exchange(unsent_, {});
    return messages::decisions{{reports.begin(), reports.end()}, std::exchange(missed_, 0)};
  }

  void taken() { is_outstanding_ = false; }

private:
  std::deque<messages::decision_report> unsent_;
  std::uint64_t missed_ = 0;
  bool is_outstanding_ = false;
};

} // namespace usher::actors
