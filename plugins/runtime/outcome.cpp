#include "usher/plugins/runtime/outcome.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::plugins {
namespace {

void add_reason(std::vector<diagnosis::reason_count>& reasons, const std::string& reason,
                std::uint64_t nodes) {
  auto at = std::ranges::lower_bound(reasons, reason, {}, &diagnosis::reason_count::reason);
  if (at == reasons.end() || at->reason != reason)
    at = reasons.insert(at, {reason});
  at->nodes += nodes;
}

void normalize(const score_plugin& rule, const model::pod& pod, std::span<node_score> scores) {
  if (rule.normalizes() == normalization::by_all_scores) {
    rule.normalize_all(pod, scores);
  } else if (rule.normalizes() == normalization::by_range) {
    score_range range;
    for (const auto& each : scores)
      if (each.score != no_score)
        range.cover({each.score, each.score});
    for (auto& each : scores)
      each.score = each.score == no_score ? 0 : rule.normalize(each.score, range);
  }
}

} // namespace

bool candidate::beats(const candidate& other) const {
  return std::tie(other.total, last_chosen, node) < std::tie(total, other.last_chosen, other.node);
}

best_nodes best_nodes::of(std::vector<candidate> some, std::size_t most, std::uint64_t feasible) {
  const auto end = some.begin() + static_cast<std::ptrdiff_t>(std::min(most, some.size()));
  std::ranges::partial_sort(some, end, &candidate::beats);
  some.erase(end, some.end());
  return {std::move(some), feasible};
}

void diagnosis::count(const verdict& rejection, plugin_set plugins, std::uint64_t nodes) {
  if (nodes == 0)
    return;
  rejected_by.add({plugins, rejection.code == code::unschedulable ? plugins : 0});
  for (const auto& reason : rejection.reasons)
    add_reason(reasons, reason, nodes);
}

void diagnosis::merge(const diagnosis& other) {
  rejected_by.add(other.rejected_by);
  for (const auto& [reason, nodes] : other.reasons)
    add_reason(reasons, reason, nodes);
  findings.insert(findings.end(), other.findings.begin(), other.findings.end());
}

std::string diagnosis::tally() const {
  std::vector<std::string> parts;
  parts.reserve(reasons.size());
  for (const auto& [reason, nodes] : reasons)
    parts.push_back(fmt::format("{} {}", nodes, reason));
  std::ranges::sort(parts); // As text, so "10 x" precedes "2 y".
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string none_available(std::size_t nodes, const std::string& body) {
  return fmt::format("0/{} nodes are available:{}", nodes, body.empty() ? "" : ' ' + body + '.');
}

search_findings search_nodes(const profile& profile, const attempt& attempt, const node_table& nodes,
                             std::span<const node_info* const> resolvable) {
  search_findings findings;
  for (const auto& each : profile.post_filter)
    if (!resolvable.empty() || each->always_searches(attempt.filter_notes[each.id]))
      if (auto found = each->search(profile, attempt, nodes, resolvable); !found.empty())
        findings.push_back({each.id, std::move(found)});
  return findings;
}

bool needs_all_scores(const profile& profile, const attempt& attempt) {
  return !attempt.query.extra_points.empty() ||
         std::ranges::any_of(attempt.scores, [&](const active_plugin& active) {
           return profile.score[active.position]->normalizes() == normalization::by_all_scores;
         });
}

attempt_error score_out_of_range(const std::string& plugin) {
  return {plugin_error("Score", plugin, "a normalised score is outside the range of 0 to 100")};
}

std::optional<attempt_error> normalize_scores(const profile& profile, const attempt& attempt,
                                              std::span<candidate> feasible) {
  std::vector<node_score> scores(feasible.size());
  for (std::size_t column = 0; column < attempt.scores.size(); ++column) {
    const auto& each = profile.score[attempt.scores[column].position];
    for (std::size_t i = 0; i < feasible.size(); ++i)
      scores[i] = {feasible[i].node, feasible[i].scores[column]};
    normalize(*each.plugin, *attempt.pod, scores);
    for (std::size_t i = 0; i < feasible.size(); ++i) {
      if (scores[i].score < 0 || scores[i].score > max_points)
        return score_out_of_range(profile.name_of(each.id));
      feasible[i].scores[column] = scores[i].score;
      feasible[i].total += std::int64_t{each.weight} * scores[i].score;
    }
  }
  for (const auto& [node, bonus] : attempt.query.extra_points)
    if (const auto at = std::ranges::lower_bound(feasible, node, {}, &candidate::node);
        at != feasible.end() && at->node == node)
      at->total += bonus;
  return std::nullopt;
}

} // namespace usher::plugins
