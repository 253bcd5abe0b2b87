#include "usher/scheduling/engine/shortlist.hpp"

#include "usher/plugins/framework/filter_node.hpp"

#include <algorithm>

namespace usher::scheduling {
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

std::optional<shortlist::key> shortlist::key_of(const plugins::profile& profile,
                                                const plugins::attempt& attempt) {
  const auto& pod = *attempt.pod;
  // A search for volumes or devices is too slow for the coordinator, and its hold ends every list anyway.
  const auto searches = [](const plugins::active_plugin& filter) {
    return filter.signature && filter.signature->reads_local_objects;
  };
  if (!attempt.refusal.passed() || !attempt.pre_score_error.empty() || !pod.nominated_node.empty() ||
      attempt.query.best_nodes > 0 || needs_all_scores(profile, attempt) ||
      std::ranges::any_of(attempt.filters, searches))
    return std::nullopt;
  // The priority says which nominees it makes way for.
  key result{model::wire::encode(profile.scheduler_name, pod.spec.priority, attempt.only_nodes,
                                 attempt.filters, attempt.scores)};
  const auto add_all_of = [&](const plugins::state& note) {
    model::wire::put(result.attempt, note);
    result.pod = &pod;
  };
  for (const auto& [position, signature] : attempt.filters)
    if (!signature)
      add_all_of(attempt.filter_notes[profile.filter[position].id]);
  for (const auto& [position, signature] : attempt.scores)
    if (const auto& plugin = profile.score[position]; !signature || plugin->surveys())
      add_all_of(attempt.score_notes[plugin.id]);
  return result;
}

shortlist::shortlist(const plugins::profile& profile, plugins::attempt_ptr attempt, score_basis basis,
                     std::vector<candidate> best, extent size)
  : profile_(&profile), attempt_(std::move(attempt)), basis_(std::move(basis)), best_(std::move(best)),
    size_(size) {
  std::ranges::sort(best_, &candidate::beats);
  best_.resize(std::min(best_.size(), size_.length));
}

std::optional<std::vector<candidate>> shortlist::best_two(const plugins::node_table& nodes) const {
  if (std::min(size_.length, best_.size()) < 2)
    return std::nullopt;
  std::vector<candidate> two;
  for (const auto& each : std::span{best_}.first(2)) {
    auto found = appraise(nodes, *nodes.find(each.node));
    if (!found || !found->fits)
      return std::nullopt;
    for (std::size_t index = 0; index < found->scores.size(); ++index)
      found->scores[index] = normalized(*scorer(index).plugin, found->scores[index], basis_.ranges[index]);
    two.push_back({each.node, each.last_chosen, each.total, std::move(found->scores)});
  }
  return two;
}

std::optional<shortlist::appraisal> shortlist::appraise(const plugins::node_table& nodes,
                                                        const plugins::node_info& node) const {
  const auto stages = attempt_->scores.size();
  appraisal found{false, std::vector(stages, no_score), std::vector<plugins::state>(stages)};
  if (attempt_->only_nodes && !std::ranges::binary_search(*attempt_->only_nodes, node.node->name))
    return found;
  const auto verdict = filter_node(*profile_, *attempt_, nodes, node).verdict;
  if (verdict.is_error() || verdict.is_fleeting)
    return std::nullopt;
  found.fits = verdict.passed();
  for (std::size_t index = 0; index < stages && found.fits; ++index) {
    const auto& plugin = scorer(index);
    const plugins::subject who{*attempt_->pod, attempt_->score_notes[plugin.id], nodes,
                               basis_.surveys[index]};
    found.scores[index] = plugin->score(who, node);
    if (plugin->surveys())
      found.surveys[index] = plugin->survey(who, std::array{&node});
  }
  return found;
}

bool shortlist::follow(const appraisal& before, const plugins::node_table& nodes,
                       const plugins::node_info& node) {
  if (--size_.depth == 0)
    return false;
  --size_.length;
  const auto after = appraise(nodes, node);
  if (!after || !keeps_basis(before, *after))
    return false;
  size_.feasible = size_.feasible + (after->fits ? 1 : 0) - (before.fits ? 1 : 0);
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

const plugins::enabled<plugins::score_plugin>& shortlist::scorer(std::size_t index) const {
  return profile_->score[attempt_->scores[index].position];
}

bool shortlist::keeps_basis(const appraisal& before, const appraisal& after) const {
  for (std::size_t index = 0; index < attempt_->scores.size(); ++index)
    if (scorer(index)->normalizes() == normalization::by_range &&
        !keeps_range(basis_.ranges[index], before.scores[index], after.scores[index]))
      return false;
  return before.surveys == after.surveys;
}

std::optional<std::int64_t> shortlist::total_of(const appraisal& found) const {
  std::int64_t total = 0;
  for (std::size_t index = 0; index < attempt_->scores.size(); ++index) {
    const auto& plugin = scorer(index);
    const auto score = normalized(*plugin.plugin, found.scores[index], basis_.ranges[index]);
    if (score < 0 || score > plugins::max_points)
      return std::nullopt;
    total += std::int64_t{plugin.weight} * score;
  }
  return total;
}

} // namespace usher::scheduling
