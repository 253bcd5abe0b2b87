#pragma once

#include "usher/explain/simulation/verdict.hpp"

namespace usher::explain {

/// What comes of losing some nodes at once.
struct loss {
  std::string name; ///< Such as `Zone eu-1a`, `Node n7` or `rack=a`.
  std::size_t nodes = 0;
  std::size_t moved = 0; ///< The pods that need another node, with the victims that those preempt.
  std::vector<model::pod_ptr> pending; ///< With those that admission refuses.
  std::string message;                 ///< Why the first of those has none.
};

/// Loses each `zone`, each `node`, or the nodes with each value of any other label, and restores the cluster
/// in between. Lost nodes stay in the cluster, unreachable, and no budget is asked. No pod may be pending
/// before. Throws an input_error if no node has the label.
std::vector<loss> lose_each(const std::string& domain, model::cluster_state& cluster,
                            model::scheduler_link& scheduler, const pending_message& message_of);

/// Nothing if every pod has found a node.
std::optional<problem> problem_in(const loss& tried);

} // namespace usher::explain
