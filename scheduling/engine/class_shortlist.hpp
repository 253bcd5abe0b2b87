#pragma once

#include "usher/scheduling/engine/node_judge.hpp"
#include "usher/scheduling/engine/shortlist.hpp"

namespace usher::scheduling {

/// The best nodes for replicas that are spread, each of which changes the counts for the next.
///
/// A *class* is the nodes that the counts cannot tell apart, such as those of one zone that have no replica,
/// and that have the same raw score from every other plugin that normalises. Whatever the counts come to, its
/// nodes pass or fail the counting filters together, and differ only in their *base*: the sum of the scores
/// that are not normalised. So the list keeps each class in the order of its bases, and at a pod's turn
/// judges the first node of each by the pod's own counts. No node may have a nominee.
class class_shortlist final : public shortlist {
public:
  /// From the answers of all shards to a question `by_class`. Null if one has declined.
  static std::unique_ptr<class_shortlist> of(const plugins::profile& profile, plugins::attempt_ptr attempt,
                                             std::span<const answer> answers,
                                             const plugins::node_table& nodes);

  class_shortlist(const plugins::profile& profile, plugins::attempt_ptr attempt,
                  std::vector<plugins::state> surveys)
    : profile_(&profile), attempt_(std::move(attempt)), sorts_(profile, *attempt_),
      surveys_(std::move(surveys)) {}

  std::optional<choice> choose(const plugins::attempt& attempt, const plugins::node_table& nodes,
                               bool wants_scores) const override;
  bool outlasts(std::size_t /*placements*/) const override { return false; }

  bool before_placement(const plugins::node_table& nodes, const plugins::node_info& node) override;
  bool after_placement(const plugins::node_table& nodes, const plugins::node_info& node) override;

private:
  struct node_class {
    std::uint64_t key = 0;
    raw_scores scores; ///< Of the plugins that normalise and do not count pods.
    ranked_nodes best; ///< By their bases. It is not empty between placements.
    std::uint64_t size = 0;
  };

  node_judge judge(const plugins::node_table& nodes) const { return {*profile_, *attempt_, surveys_, nodes}; }
  /// It is added if it is new.
  node_class& class_of(const plugins::node_table& nodes, const plugins::node_info& node);

  const plugins::profile* profile_;
  plugins::attempt_ptr attempt_;
  rule_sorts sorts_;
  std::vector<plugins::state> surveys_;
  plugins::count_list counts_; ///< Of all counting rules, in `attempt_`.
  std::vector<node_class> classes_;
  bool did_fit_ = false; ///< Whether the node of the placement under way passed the other filters before it.
};

} // namespace usher::scheduling
