#pragma once

#include "usher/explain/simulation/node_pools.hpp"

namespace usher::explain {

/// What the flags suppose, besides the manifests that are applied.
struct scenario {
  static constexpr std::size_t most_new_nodes = 100'000;

  struct addition {
    std::size_t count = 0;
    node_model like;
  };

  std::set<std::string> drained;
  std::vector<addition> added;
  bool reschedules = false; ///< Whether every pod that a drain would evict is made pending.
  bool maxes_autoscalers = false;

  bool empty() const { return drained.empty() && added.empty() && !reschedules && !maxes_autoscalers; }
};

} // namespace usher::explain
