#pragma once

#include "usher/plugins/runtime/profile.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"

namespace usher::scheduling {

/// A bit for each position in `attempt::filters` or `attempt::scores`.
using rule_set = std::uint64_t;

inline constexpr rule_set all_rules = ~rule_set{0};

/// By position in `attempt::scores`.
using raw_scores = boost::container::small_vector<plugins::points, 8>;

/// Which of an attempt's rules are of each sort.
struct rule_sorts {
  rule_set changing_filters = 0; ///< A placement on a node may change their answer there.
  rule_set changing_scores = 0;
  rule_set counting_filters = 0; ///< These two go only by counts of placed pods.
  rule_set counting_scores = 0;
  rule_set normalized_scores = 0;
  rule_set scores_against_best = 0; ///< Among the normalised ones.
  rule_set surveying_scores = 0;

  rule_sorts(const plugins::profile& profile, const plugins::attempt& attempt);
};

/// Runs some of an attempt's per-node rules, in the coordinator. It throws what a plugin throws.
class node_judge {
public:
  /// `surveys` are by position in `attempt::scores`.
  node_judge(const plugins::profile& profile, const plugins::attempt& attempt,
             const std::vector<plugins::state>& surveys, const plugins::node_table& nodes)
    : profile_(profile), attempt_(attempt), surveys_(surveys), nodes_(nodes) {}

  /// Nothing if a filter fails, or may answer otherwise next time. A node with nominees gets all filters.
  std::optional<bool> passes(const plugins::node_info& node, rule_set filters) const;
  /// Sets those of `into` that are for these rules.
  void score(const plugins::node_info& node, rule_set rules, raw_scores& into) const;
  plugins::state survey_alone(const plugins::node_info& node, std::size_t index) const;

  /// The weighted sum over these rules. Nothing if a score is out of range. If none of them is normalised,
  /// `ranges` may be empty.
  std::optional<std::int64_t> total_of(const raw_scores& raw, std::span<const plugins::score_range> ranges,
                                       rule_set rules) const;
  /// With its normalised scores.
  plugins::candidate describe(const plugins::node_info& node, std::int64_t total,
                              std::span<const plugins::score_range> ranges) const;

private:
  const plugins::enabled<plugins::score_plugin>& scorer(std::size_t index) const {
    return profile_.score[attempt_.scores[index].position];
  }
  plugins::subject subject_of(std::size_t index) const {
    return {*attempt_.pod, attempt_.score_notes[scorer(index).id], nodes_, surveys_[index]};
  }
  rule_set within_scores(rule_set rules) const;

  const plugins::profile& profile_;
  const plugins::attempt& attempt_;
  const std::vector<plugins::state>& surveys_;
  const plugins::node_table& nodes_;
};

} // namespace usher::scheduling
