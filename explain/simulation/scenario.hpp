#pragma once

#include "usher/model/manifests.hpp"

#include <unordered_map>

namespace usher::explain {

/// Changes to a cluster, before it is scheduled. The nodes are added last.
struct scenario {
  static constexpr std::size_t most_new_nodes = 100'000;

  struct addition {
    std::size_t count = 0;
    std::string like;
  };

  /// Each is a node's name, or `KEY=VALUE,…` for those with all these labels.
  std::vector<std::string> drained;
  std::vector<addition> added;
  bool reschedules = false; ///< Whether every pod that a drain would evict is made pending.
};

struct applied_scenario {
  std::vector<std::string> story;                         ///< What has been done, a sentence each.
  std::unordered_map<std::string, std::string> came_from; ///< The node of each evicted pod, by full name.
};

/// Adds to the cluster's caveats. Throws an input_error if something names no node.
applied_scenario apply_scenario(const scenario& changes, model::manifests& cluster);

} // namespace usher::explain
