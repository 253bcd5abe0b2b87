#pragma once

#include "usher/plugins/runtime/outcome.hpp"

namespace usher::plugins {

struct rejected_node {
  std::string node;
  plugins::verdict verdict;
  plugin_set plugins = 0;
};

/// An outcome with the working shown. Both lists are sorted by name.
struct ranking {
  plugins::outcome outcome;
  std::vector<candidate> feasible; ///< With normalised scores, unless scoring failed.
  std::vector<rejected_node> rejected;
};

/// The definition of a decision: every rule on every node, with no cache, shard or vector code. The engine
/// has to reach the same outcome.
ranking plain_loop(const profile& profile, const attempt& attempt, const node_table& cluster);

/// The one that would win if only these nodes fitted. Null if scoring fails.
const node_info* best_among(const profile& profile, const attempt& attempt, const node_table& cluster,
                            std::vector<const node_info*> nodes);

} // namespace usher::plugins
