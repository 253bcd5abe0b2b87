#pragma once

#include "usher/model/pod.hpp"

#include <algorithm>

namespace usher::plugins {

/// Sums over the pods that are taken off one node, kept up as they are put back one by one. So a search for
/// victims looks at each pod a few times, and not once for each other pod.
class removal_sums {
public:
  void note_removed(const model::pod* pod) { steps_.emplace_back(pod, 1); }
  void note_kept(const model::pod* pod) { steps_.emplace_back(pod, -1); }

  template <class Share>
  std::int32_t of(const void* key, Share share) {
    const auto known = std::ranges::find(sums_, key, &sum::key);
    auto& own = known != sums_.end() ? *known : sums_.emplace_back(sum{key});
    for (; own.steps < steps_.size(); ++own.steps)
      own.value += steps_[own.steps].second * share(*steps_[own.steps].first);
    return own.value;
  }

private:
  struct sum {
    const void* key = nullptr;
    std::size_t steps = 0; ///< How many it has taken in.
    std::int32_t value = 0;
  };

  std::vector<std::pair<const model::pod*, std::int32_t>> steps_;
  std::vector<sum> sums_;
};

} // namespace usher::plugins
