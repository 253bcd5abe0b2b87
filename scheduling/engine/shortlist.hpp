#pragma once

#include "usher/scheduling/engine/decision_summary.hpp"
#include "usher/scheduling/engine/ranked_nodes.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"

namespace usher::scheduling {

/// The best few nodes for one kind of pod, kept right as pods of any kind are placed, with no help from the
/// shards. A placement changes one node, and a rule reads only the node at hand and what its signature says.
/// So every other node keeps its raw scores, and the per-node rule can judge that one again.
///
/// Each method throws what a plugin throws.
class shortlist {
public:
  struct choice {
    plugins::row_id row = 0;
    decision_summary summary;
  };

  virtual ~shortlist() = default;

  /// Nothing if the list is too short to know the winner, or with `wants_scores` the runner-up.
  virtual std::optional<choice> choose(const plugins::attempt& attempt, const plugins::node_table& nodes,
                                       bool wants_scores) const = 0;
  /// Whether it is sure to have a winner after so many more placements, if it stays right.
  virtual bool outlasts(std::size_t placements) const = 0;

  /// One goes before and one after each placement. False if the list is of no more use.
  [[nodiscard]] virtual bool before_placement(const plugins::node_table& nodes,
                                              const plugins::node_info& node) = 0;
  [[nodiscard]] virtual bool after_placement(const plugins::node_table& nodes,
                                             const plugins::node_info& node) = 0;
  /// Whether the node of the last placement was on the list.
  bool had_the_node() const { return had_the_node_; }

protected:
  bool had_the_node_ = false;
};

/// With what the filters choose on it.
plugins::candidate winner_of(const plugins::profile& profile, const plugins::attempt& attempt,
                             const plugins::node_table& nodes, const shortlist::choice& chosen);

} // namespace usher::scheduling
