#pragma once

#include "usher/model/base/time.hpp"
#include "usher/model/pod.hpp"

namespace usher::messages {

/// The points of the winner and the runner-up, as they were when the node was chosen.
struct kept_scores {
  /// Those that scored the pod. Like pods share the list.
  std::shared_ptr<const std::vector<std::string>> plugins;
  /// Weighted, and in the order of `plugins`. Each list adds up to its node's total.
  std::vector<std::int64_t> of_winner;
  std::vector<std::int64_t> of_runner_up;
  std::string runner_up;
};

/// Why a pod was given its node. It keeps neither the pod nor the profile alive.
struct kept_decision {
  std::string pod; ///< As NAMESPACE/NAME.
  model::pod_uid uid;
  std::string node;
  model::timestamp time;
  std::uint64_t feasible =
    0;                    ///< How many nodes fitted. Zero if the nominated node won, as no other was tried.
  std::int64_t total = 0; ///< The node's, if several fitted.
  std::shared_ptr<const kept_scores> scores;

  /// Whether nodes were compared by their scores, and those are not kept.
  bool is_partial() const { return feasible > 1 && !scores; }
};

/// How much a scheduler spends on those.
struct decision_budget {
  static constexpr std::size_t most_kept = 10'000;
  static constexpr int scored_at_once = 1000;
  static constexpr int scored_a_second = 200;
};

} // namespace usher::messages
