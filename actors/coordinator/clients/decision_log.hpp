#pragma once

#include "usher/messages/internal/snapshot.hpp"

#include <array>

namespace usher::actors {

/// The latest decisions, and how many pods were bound in each of the latest seconds.
class decision_log {
public:
  static constexpr std::size_t most_decisions = 200;
  static constexpr std::size_t most_seconds = 120;

  void add(messages::decision_report report, model::instant now);
  void add_to(messages::snapshot& result, model::instant now) const;

private:
  struct entry {
    messages::decision_report report;
    model::instant at;
  };

  struct second {
    std::int64_t number = 0;
    std::uint32_t bound = 0;
  };

  std::vector<entry> entries_; ///< A ring.
  std::size_t count_ = 0;
  std::array<second, most_seconds + 1> seconds_{}; ///< Likewise.
};

} // namespace usher::actors
