#pragma once

#include "usher/scheduling/engine/decision_summary.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"

namespace usher::scheduling {

/// The best few nodes for one kind of pod, kept right as pods of any kind are placed, with no help from the
/// shards.
///
/// A placement changes one node, and a rule reads only the node at hand and what its signature says. So every
/// other node keeps its raw scores, and the per-node rule can judge that one again. The totals stand as long
/// as the basis of the scores does. A list of n has a node left that is untouched, and beats all that are not
/// listed, until the nth placement.
class shortlist {
public:
  /// How one node fares.
  struct appraisal {
    bool fits = false;
    std::vector<plugins::points> scores; ///< Raw, and like the surveys by position in `attempt::scores`.
    std::vector<plugins::state> surveys; ///< Of this node alone.
  };

  /// Attempts with the same key get the same answer from each node.
  struct key {
    std::string attempt;
    /// Set if some rule has no signature, and so may read all of it. A list keeps its pod alive.
    const model::pod* pod = nullptr;

    auto operator<=>(const key&) const = default;
  };

  /// Nothing for an attempt that no list can serve.
  static std::optional<key> key_of(const plugins::profile& profile, const plugins::attempt& attempt);

  struct extent {
    std::size_t depth = 1;      ///< For how many placements it is.
    std::size_t length = 1;     ///< One more, if the last of them too is to have a runner-up.
    std::uint64_t feasible = 0; ///< How many nodes fit.
  };

  /// `best` has the `length` best nodes of each shard, with their totals on `basis`.
  shortlist(const plugins::profile& profile, plugins::attempt_ptr attempt, score_basis basis,
            std::vector<plugins::candidate> best, extent size);

  /// Without its choices.
  const plugins::candidate& winner() const { return best_.front(); }
  /// For how many more placements it has the winner, at best.
  std::size_t depth() const { return size_.depth; }
  /// Without scores.
  decision_summary summary() const { return {size_.feasible, winner().total}; }
  /// The winner and the runner-up with their scores, or nothing if the list is too short to know the second
  /// for sure. Several nodes have to fit. It throws what a plugin throws.
  std::optional<std::vector<plugins::candidate>> best_two(const plugins::node_table& nodes) const;

  /// Nothing if a filter fails. It throws what a plugin throws.
  std::optional<appraisal> appraise(const plugins::node_table& nodes, const plugins::node_info& node) const;
  /// After a placement on the node. False if the list is of no more use.
  [[nodiscard]] bool follow(const appraisal& before, const plugins::node_table& nodes,
                            const plugins::node_info& node);

private:
  const plugins::enabled<plugins::score_plugin>& scorer(std::size_t index) const;
  bool keeps_basis(const appraisal& before, const appraisal& after) const;
  /// Nothing if a score is out of range.
  std::optional<std::int64_t> total_of(const appraisal& found) const;

  const plugins::profile* profile_;
  plugins::attempt_ptr attempt_;
  score_basis basis_;
  std::vector<plugins::candidate> best_; ///< In order.
  extent size_;                          ///< As it is now. The first `length` nodes are surely the best.
};

} // namespace usher::scheduling
