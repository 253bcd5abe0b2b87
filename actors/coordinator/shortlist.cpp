#include "usher/actors/coordinator/shortlist.hpp"

#include "usher/plugins/framework/filter_node.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

using plugins::candidate;
using plugins::no_score;
using plugins::normalization;
using plugins::points;

/// Whether the range of raw scores is sure to stay as it is when one node goes from one score to another.
bool keeps_range(plugins::score_range range, points before, points after) {
  const bool may_narrow = !range.is_single() && (before == range.lowest || before == range.highest);
  const bool widens = after < range.lowest || after > range.highest;
  return before == after || ((before == no_score || !may_narrow) && (after == no_score || !widens));
}

} // namespace

std::optional<shortlist::key> shortlist::key_of(const plugins::profile& rules, const plugins::attempt& plan) {
  const auto& pod = *plan.pod;
  // A search for volumes or devices is too slow for the coordinator, and its hold ends every list anyway.
  const auto searches = [](const plugins::stage& filter) {
    return filter.signature && filter.signature->reads_fittings;
  };
  if (!plan.refusal.passed() || !plan.pre_score_error.empty() || !pod.nominated_node.empty() ||
      plan.counsel.sample > 0 || needs_all_scores(rules, plan) || std::ranges::any_of(plan.filters, searches))
    return std::nullopt;
  // The priority says which nominees it makes way for.
  key result{
    model::wire::encode(rules.scheduler_name, pod.spec.priority, plan.only_nodes, plan.filters, plan.scores)};
  const auto add_all_of = [&](const plugins::state& note) {
    model::wire::put(result.plan, note);
    result.pod = &pod;
  };
  for (const auto& [position, signature] : plan.filters)
    if (!signature)
      add_all_of(plan.filter_notes[rules.filter[position].id]);
  for (const auto& [position, signature] : plan.scores)
    if (const auto& plugin = rules.score[position]; !signature || plugin->surveys())
      add_all_of(plan.score_notes[plugin.id]);
  return result;
}

shortlist::shortlist(const plugins::profile& rules, plugins::attempt_ptr plan, messages::score_basis basis,
                     std::vector<candidate> best, std::size_t depth)
  : rules_(&rules), plan_(std::move(plan)), basis_(std::move(basis)), best_(std::move(best)), depth_(depth) {
  std::ranges::sort(best_, &candidate::beats);
  best_.resize(std::min(best_.size(), depth_));
}

std::optional<shortlist::appraisal> shortlist::appraise(const plugins::node_table& nodes,
                                                        const plugins::node_info& node) const {
  const auto stages = plan_->scores.size();
  appraisal found{false, std::vector(stages, no_score), std::vector<plugins::state>(stages)};
  if (plan_->only_nodes && !std::ranges::binary_search(*plan_->only_nodes, node.node->name))
    return found;
  const auto verdict = filter_node(*rules_, *plan_, nodes, node).verdict;
  if (verdict.is_error() || verdict.is_fleeting)
    return std::nullopt;
  found.fits = verdict.passed();
  for (std::size_t stage = 0; stage < stages && found.fits; ++stage) {
    const auto& plugin = scorer(stage);
    const plugins::subject who{*plan_->pod, plan_->score_notes[plugin.id], nodes, basis_.surveys[stage]};
    found.scores[stage] = plugin->score(who, node);
    if (plugin->surveys())
      found.surveys[stage] = plugin->survey(who, std::array{&node});
  }
  return found;
}

bool shortlist::follow(const appraisal& before, const plugins::node_table& nodes,
                       const plugins::node_info& node) {
  if (--depth_ == 0)
    return false;
  const auto after = appraise(nodes, node);
  if (!after || !keeps_basis(before, *after))
    return false;
  std::erase_if(best_, [&](const candidate& each) { return each.node == node.node->name; });
  if (!after->fits)
    return !best_.empty();
  const auto total = total_of(*after);
  if (!total)
    return false;
  candidate changed{node.node->name, node.last_chosen, *total};
  const auto place = std::ranges::lower_bound(best_, changed, &candidate::beats);
  best_.insert(place, std::move(changed));
  return true;
}

const plugins::enabled<plugins::score_plugin>& shortlist::scorer(std::size_t stage) const {
  return rules_->score[plan_->scores[stage].position];
}

bool shortlist::keeps_basis(const appraisal& before, const appraisal& after) const {
  for (std::size_t stage = 0; stage < plan_->scores.size(); ++stage)
    if (scorer(stage)->normalizes() == normalization::by_range &&
        !keeps_range(basis_.ranges[stage], before.scores[stage], after.scores[stage]))
      return false;
  return before.surveys == after.surveys;
}

std::optional<std::int64_t> shortlist::total_of(const appraisal& found) const {
  std::int64_t total = 0;
  for (std::size_t stage = 0; stage < plan_->scores.size(); ++stage) {
    const auto& plugin = scorer(stage);
    auto score = found.scores[stage];
    if (plugin->normalizes() == normalization::by_range)
      score = score == no_score ? 0 : plugin->normalize(score, basis_.ranges[stage]);
    if (score < 0 || score > plugins::max_points)
      return std::nullopt;
    total += std::int64_t{plugin.weight} * score;
  }
  return total;
}

} // namespace usher::actors
