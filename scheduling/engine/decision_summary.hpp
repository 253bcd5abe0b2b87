#pragma once

#include "usher/plugins/runtime/outcome.hpp"

namespace usher::scheduling {

/// How a node has come to win. Nothing is decided by it.
struct decision_summary {
  std::uint64_t feasible =
    0;                    ///< How many nodes fit. Zero if the nominated node has won, as no other is tried.
  std::int64_t total = 0; ///< The winner's, if it `is_contested`.
  /// The winner and the runner-up, with their normalised scores. Empty unless those were wanted.
  std::vector<plugins::candidate> best;

  /// Otherwise the node has won whatever its score.
  bool is_contested() const { return feasible > 1; }
};

} // namespace usher::scheduling
