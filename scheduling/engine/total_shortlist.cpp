#include "usher/scheduling/engine/total_shortlist.hpp"

namespace usher::scheduling {
namespace {

using plugins::no_score;
using plugins::points;

/// Whether the range of raw scores is sure to stay as it is when one node goes from one score to another.
bool keeps_range(plugins::score_range range, points before, points after) {
  const bool may_narrow = !range.is_single() && (before == range.lowest || before == range.highest);
  const bool widens = after < range.lowest || after > range.highest;
  return before == after || ((before == no_score || !may_narrow) && (after == no_score || !widens));
}

} // namespace

total_shortlist::total_shortlist(const plugins::profile& profile, plugins::attempt_ptr attempt,
                                 score_basis basis, ranked_nodes best, std::uint64_t feasible)
  : profile_(&profile), attempt_(std::move(attempt)), sorts_(profile, *attempt_), basis_(std::move(basis)),
    best_(std::move(best)), feasible_(feasible) {}

std::optional<shortlist::choice> total_shortlist::choose(const plugins::attempt& /*attempt*/,
                                                         const plugins::node_table& nodes,
                                                         bool wants_scores) const {
  const auto best = best_.known();
  choice result{best.front().row, {feasible_, best.front().total}};
  if (!wants_scores || !result.summary.is_contested())
    return result;
  if (best.size() < 2)
    return std::nullopt;
  result.summary.best.reserve(2);
  for (const auto& [row, total] : best.first(2))
    result.summary.best.push_back(judge(nodes).describe(nodes.rows()[row], total, basis_.ranges));
  return result;
}

bool total_shortlist::before_placement(const plugins::node_table& nodes, const plugins::node_info& node) {
  const auto rules = judge(nodes);
  had_the_node_ = best_.remove(node.row);
  before_ = {.fits = had_the_node_};
  if (!before_.fits) {
    const auto may_fit = rules.passes(node, ~sorts_.changing_filters);
    before_.never_fits = may_fit == false && !node.has_promised_room();
    const auto fits = may_fit == true ? rules.passes(node, sorts_.changing_filters) : may_fit;
    if (!fits)
      return false;
    before_.fits = *fits;
  }
  rules.score(node, before_.fits ? sorts_.normalized_scores : 0, before_.scores);
  add_surveys(rules, node, before_);
  return true;
}

bool total_shortlist::after_placement(const plugins::node_table& nodes, const plugins::node_info& node) {
  if (before_.never_fits)
    return true;
  const auto rules = judge(nodes);
  const auto fits = rules.passes(node, before_.fits ? sorts_.changing_filters : all_rules);
  if (!fits)
    return false;
  appraisal after{.fits = *fits};
  const auto known = before_.fits ? sorts_.normalized_scores & ~sorts_.changing_scores : 0;
  if (after.fits)
    after.scores = before_.scores;
  rules.score(node, after.fits ? ~known : 0, after.scores);
  add_surveys(rules, node, after);
  if (!keeps_basis(after))
    return false;
  feasible_ = feasible_ + (after.fits ? 1 : 0) - (before_.fits ? 1 : 0);
  if (after.fits) {
    widen_ranges(after.scores);
    const auto total = rules.total_of(after.scores, basis_.ranges, all_rules);
    if (!total)
      return false;
    best_.add(node.row, *total);
  }
  return !best_.known().empty();
}

void total_shortlist::add_surveys(const node_judge& rules, const plugins::node_info& node,
                                  appraisal& into) const {
  if (into.fits)
    plugins::for_each_bit(sorts_.surveying_scores & ~sorts_.counting_scores, [&](std::uint32_t index) {
      into.surveys.push_back(rules.survey_alone(node, index));
    });
}

bool total_shortlist::keeps_basis(const appraisal& after) const {
  bool keeps =
    sorts_.surveying_scores == 0 || (before_.fits == after.fits && before_.surveys == after.surveys);
  plugins::for_each_bit(sorts_.normalized_scores, [&](std::uint32_t index) {
    const auto range = basis_.ranges[index];
    const auto was = before_.scores[index], is = after.scores[index];
    keeps &= keeps_range(range, was, is) ||
             ((sorts_.scores_against_best >> index & 1) != 0 && (was < range.highest || is >= was));
  });
  return keeps;
}

void total_shortlist::widen_ranges(const raw_scores& scores) {
  plugins::for_each_bit(sorts_.scores_against_best, [&](std::uint32_t index) {
    auto& range = basis_.ranges[index];
    if (scores[index] > range.highest)
      best_.forget_all();
    range.cover(plugins::score_range::only(scores[index]));
  });
}

} // namespace usher::scheduling
