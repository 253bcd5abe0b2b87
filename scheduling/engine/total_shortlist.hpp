#pragma once

#include "usher/scheduling/engine/node_judge.hpp"
#include "usher/scheduling/engine/shortlist.hpp"

namespace usher::scheduling {

/// The best nodes by their totals, for attempts that are exactly alike. The totals stand as long as the basis
/// of the scores does.
class total_shortlist final : public shortlist {
public:
  /// `best` has totals on `basis`, and is of the `feasible` nodes.
  total_shortlist(const plugins::profile& profile, plugins::attempt_ptr attempt, score_basis basis,
                  ranked_nodes best, std::uint64_t feasible);

  std::optional<choice> choose(const plugins::attempt& attempt, const plugins::node_table& nodes,
                               bool wants_scores) const override;
  bool outlasts(std::size_t placements) const override { return best_.known().size() > placements; }

  bool before_placement(const plugins::node_table& nodes, const plugins::node_info& node) override;
  bool after_placement(const plugins::node_table& nodes, const plugins::node_info& node) override;

private:
  /// How the node of a placement fares, as far as that bears on the basis.
  struct appraisal {
    bool fits = false;
    bool never_fits = false; ///< Whatever is placed there.
    raw_scores scores;
    std::vector<plugins::state> surveys; ///< Of this node alone, by the rules that do not count pods.
  };

  node_judge judge(const plugins::node_table& nodes) const {
    return {*profile_, *attempt_, basis_.surveys, nodes};
  }
  void add_surveys(const node_judge& rules, const plugins::node_info& node, appraisal& into) const;
  bool keeps_basis(const appraisal& after) const;
  /// Packing raises the best score with each pod. The other nodes can only lose by that, so the list goes on
  /// with the node of the placement alone, if that beats what they had.
  void widen_ranges(const raw_scores& scores);

  const plugins::profile* profile_;
  plugins::attempt_ptr attempt_;
  rule_sorts sorts_;
  score_basis basis_;
  ranked_nodes best_;
  std::uint64_t feasible_;
  appraisal before_;
};

} // namespace usher::scheduling
