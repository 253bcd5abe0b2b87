#include "usher/scheduling/engine/class_shortlist.hpp"

#include "usher/plugins/indexes/pods/domain_counts.hpp"
#include "usher/scheduling/engine/attempt_likeness.hpp"

#include <boost/container/flat_map.hpp>

namespace usher::scheduling {
namespace {

using plugins::for_each_bit;

/// A node whose total is known.
struct contender {
  const plugins::node_info* node = nullptr;
  std::int64_t total = 0;

  bool beats(const contender& other) const {
    return other.node == nullptr || std::tie(other.total, node->last_chosen, node->node->name) <
                                      std::tie(total, other.node->last_chosen, other.node->node->name);
  }
};

} // namespace

std::unique_ptr<class_shortlist> class_shortlist::of(const plugins::profile& profile,
                                                     plugins::attempt_ptr attempt,
                                                     std::span<const answer> answers,
                                                     const plugins::node_table& nodes) {
  const auto has_declined = [](const answer& each) {
    return !each.filter_error.empty() || !each.score_error.empty() ||
           (each.feasible > 0 && each.classes.empty());
  };
  if (std::ranges::any_of(answers, has_declined))
    return nullptr;
  auto surveys = merged_basis(profile, *attempt, answers).surveys;
  auto list = std::make_unique<class_shortlist>(profile, std::move(attempt), std::move(surveys));
  list->counts_ = all_counts(profile, *list->attempt_);

  std::vector<std::vector<ranked_nodes::part>> parts; // By class.
  boost::container::flat_map<std::uint64_t, std::size_t> by_digest;
  for (const auto& each : answers) {
    for (const auto& [digest, size, best] : each.classes) {
      const auto [known, is_new] = by_digest.try_emplace(digest);
      if (is_new) {
        const auto& own = list->class_of(nodes, *nodes.find(best.front().node));
        known->second = &own - list->classes_.data();
        parts.resize(list->classes_.size());
      }
      list->classes_[known->second].size += size;
      parts[known->second].push_back({best, size > best.size()});
    }
  }
  for (std::size_t i = 0; i < parts.size(); ++i)
    list->classes_[i].best = {parts[i], nodes};
  return list;
}

class_shortlist::node_class& class_shortlist::class_of(const plugins::node_table& nodes,
                                                       const plugins::node_info& node) {
  std::uint64_t key = 0;
  for (const auto* each : counts_) {
    const auto* domain = each->domain_of(*node.node);
    key = domain == nullptr        ? model::mix(key, UINT64_MAX)
          : each->has_lone_domains ? model::mix(key, each->around(nodes, node))
                                   : model::hash_bytes(*domain, key);
  }
  raw_scores scores;
  const auto others = sorts_.normalized_scores & ~sorts_.counting_scores;
  judge(nodes).score(node, others, scores);
  for_each_bit(others, [&](std::uint32_t index) { key = model::mix(key, scores[index]); });
  const auto known = std::ranges::find(classes_, key, &node_class::key);
  return known != classes_.end() ? *known : classes_.emplace_back(node_class{key, std::move(scores)});
}

std::optional<shortlist::choice> class_shortlist::choose(const plugins::attempt& attempt,
                                                         const plugins::node_table& nodes,
                                                         bool wants_scores) const {
  const node_judge rules{*profile_, attempt, surveys_, nodes};
  boost::container::small_vector<std::pair<const node_class*, raw_scores>, 8> feasible;
  boost::container::small_vector<plugins::score_range, 8> ranges(attempt.scores.size());
  choice result;
  for (const auto& each : classes_) {
    const auto& first = nodes.rows()[each.best.known().front().row];
    const auto passes = rules.passes(first, sorts_.counting_filters);
    if (!passes)
      return std::nullopt;
    if (!*passes)
      continue;
    result.summary.feasible += each.size;
    auto& raw = feasible.emplace_back(&each, each.scores).second;
    rules.score(first, sorts_.counting_scores, raw);
    for_each_bit(sorts_.normalized_scores, [&](std::uint32_t index) {
      if (raw[index] != plugins::no_score)
        ranges[index].cover(plugins::score_range::only(raw[index]));
    });
  }

  contender winner;
  contender runner_up;
  bool knows_runner_up = true;
  for (const auto& [each, raw] : feasible) {
    const auto points = rules.total_of(raw, {ranges.data(), ranges.size()}, sorts_.normalized_scores);
    if (!points)
      return std::nullopt;
    const auto known = each->best.known();
    for (const auto& [row, base] : known.first(std::min<std::size_t>(known.size(), wants_scores ? 2 : 1))) {
      if (const contender next{&nodes.rows()[row], base + *points}; next.beats(winner)) {
        runner_up = std::exchange(winner, next);
        knows_runner_up = known.size() > 1 || each->best.is_complete();
      } else if (next.beats(runner_up)) {
        runner_up = next;
      }
    }
  }
  if (winner.node == nullptr || (wants_scores && !knows_runner_up))
    return std::nullopt;
  result.row = winner.node->row;
  result.summary.total = winner.total;
  if (wants_scores && result.summary.is_contested())
    for (const auto& [node, total] : {winner, runner_up})
      result.summary.best.push_back(rules.describe(*node, total, {ranges.data(), ranges.size()}));
  return result;
}

bool class_shortlist::before_placement(const plugins::node_table& nodes, const plugins::node_info& node) {
  had_the_node_ = false;
  for (auto& each : classes_) {
    if (each.best.remove(node.row)) {
      --each.size;
      return had_the_node_ = did_fit_ = true;
    }
  }
  const auto fits = judge(nodes).passes(node, ~sorts_.counting_filters);
  did_fit_ = fits == true;
  if (did_fit_)
    --class_of(nodes, node).size;
  return fits.has_value();
}

bool class_shortlist::after_placement(const plugins::node_table& nodes, const plugins::node_info& node) {
  const auto rules = judge(nodes);
  const auto fits =
    rules.passes(node, (did_fit_ ? sorts_.changing_filters : all_rules) & ~sorts_.counting_filters);
  if (!fits || (*fits != did_fit_ && sorts_.surveying_scores != 0))
    return false;
  if (*fits) {
    raw_scores raw;
    rules.score(node, ~sorts_.normalized_scores, raw);
    const auto base = rules.total_of(raw, {}, ~sorts_.normalized_scores);
    if (!base)
      return false;
    auto& own = class_of(nodes, node);
    own.best.add(node.row, *base);
    ++own.size;
  }
  std::erase_if(classes_, [](const node_class& each) { return each.size == 0; });
  return std::ranges::none_of(classes_, [](const node_class& each) { return each.best.known().empty(); });
}

} // namespace usher::scheduling
