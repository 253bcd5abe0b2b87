#pragma once

#include "usher/explain/simulation/scenario.hpp"

namespace usher::explain {

/// How many nodes of one kind it takes.
struct node_need {
  std::string like;
  std::size_t nodes = 0;     ///< The fewest that do all that such nodes can.
  std::size_t pods_left = 0; ///< Those that still lack a node then.
  std::size_t pods_before = 0;
};

/// `lacking` runs the simulation with so many more nodes, and says how many pods lack one. The count goes
/// up by estimates and then down, so one node fewer than the answer has been seen to do worse.
node_need find_fewest_nodes(const node_model& like, std::size_t pods_before,
                            const std::function<std::size_t(std::size_t)>& lacking);

} // namespace usher::explain
