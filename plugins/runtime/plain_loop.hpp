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

} // namespace usher::plugins
