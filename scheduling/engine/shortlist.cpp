#include "usher/scheduling/engine/shortlist.hpp"

#include "usher/plugins/runtime/prepare_attempt.hpp"

namespace usher::scheduling {

plugins::candidate winner_of(const plugins::profile& profile, const plugins::attempt& attempt,
                             const plugins::node_table& nodes, const shortlist::choice& chosen) {
  const auto& node = nodes.rows()[chosen.row];
  return {.node = node.node->name,
          .last_chosen = node.last_chosen,
          .total = chosen.summary.total,
          .choices = choose_on(profile, attempt, nodes, node)};
}

} // namespace usher::scheduling
