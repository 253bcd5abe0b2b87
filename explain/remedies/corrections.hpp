#pragma once

#include "usher/explain/remedies/container_requests.hpp"

namespace usher::explain {

/// Guesses at what is mistyped in a pod.
struct corrections {
  std::vector<plugins::edit> edits; ///< Each changes only the pod.
  std::vector<std::string> notes;   ///< Each asks whether something else was meant.
  container_requests containers;    ///< With those edits made.
};

/// Looks for a label or an extended resource that no node has and that is close to one that some node has,
/// and for a request that no node could meet and that would be usual in the next smaller unit.
corrections guess_corrections(const explanation& pending, const plugins::node_table& cluster);

} // namespace usher::explain
