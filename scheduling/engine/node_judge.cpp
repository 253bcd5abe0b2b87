#include "usher/scheduling/engine/node_judge.hpp"

#include "usher/plugins/framework/filter_node.hpp"
#include "usher/scheduling/engine/attempt_likeness.hpp"

namespace usher::scheduling {
namespace {

using plugins::for_each_bit;

rule_set first_rules(std::size_t count) {
  return count < 64 ? (rule_set{1} << count) - 1 : all_rules;
}

std::optional<bool> sure_answer(const plugins::verdict& answer) {
  return answer.is_error() || answer.is_fleeting ? std::nullopt : std::optional{answer.passed()};
}

} // namespace

rule_sorts::rule_sorts(const plugins::profile& profile, const plugins::attempt& attempt) {
  const auto changes = [](const plugins::active_plugin& rule) {
    return !rule.signature || rule.signature->follows_placements();
  };
  for (rule_set own = 1; const auto& each : attempt.filters) {
    changing_filters |= changes(each) ? own : 0;
    counting_filters |= filter_counts(profile, attempt, each).empty() ? 0 : own;
    own <<= 1;
  }
  for (rule_set own = 1; const auto& each : attempt.scores) {
    const auto& plugin = profile.score[each.position];
    changing_scores |= changes(each) ? own : 0;
    counting_scores |= score_counts(profile, attempt, each).empty() ? 0 : own;
    normalized_scores |= plugin->normalizes() == plugins::normalization::by_range ? own : 0;
    scores_against_best |= plugin->normalizes_against_best() ? own : 0;
    surveying_scores |= plugin->surveys() ? own : 0;
    own <<= 1;
  }
}

std::optional<bool> node_judge::passes(const plugins::node_info& node, rule_set filters) const {
  if (attempt_.only_nodes && !std::ranges::binary_search(*attempt_.only_nodes, node.node->name))
    return false;
  if (node.has_promised_room())
    return sure_answer(filter_node(profile_, attempt_, nodes_, node).verdict);
  for (filters &= first_rules(attempt_.filters.size()); filters != 0; filters &= filters - 1) {
    const auto& each = profile_.filter[attempt_.filters[std::countr_zero(filters)].position];
    if (const auto answer = each->filter({*attempt_.pod, attempt_.filter_notes[each.id], nodes_}, node);
        !answer.passed())
      return sure_answer(answer);
  }
  return true;
}

rule_set node_judge::within_scores(rule_set rules) const {
  return rules & first_rules(attempt_.scores.size());
}

void node_judge::score(const plugins::node_info& node, rule_set rules, raw_scores& into) const {
  if (into.empty())
    into.assign(attempt_.scores.size(), plugins::no_score);
  for_each_bit(within_scores(rules),
               [&](std::uint32_t index) { into[index] = scorer(index)->score(subject_of(index), node); });
}

plugins::state node_judge::survey_alone(const plugins::node_info& node, std::size_t index) const {
  return scorer(index)->survey(subject_of(index), std::array{&node});
}

std::optional<std::int64_t> node_judge::total_of(const raw_scores& raw,
                                                 std::span<const plugins::score_range> ranges,
                                                 rule_set rules) const {
  std::int64_t total = 0;
  bool is_valid = true;
  for_each_bit(within_scores(rules), [&](std::uint32_t index) {
    const auto score =
      ranges.empty() ? raw[index] : normalized(*scorer(index).plugin, raw[index], ranges[index]);
    is_valid &= score >= 0 && score <= plugins::max_points;
    total += std::int64_t{scorer(index).weight} * score;
  });
  return is_valid ? std::optional{total} : std::nullopt;
}

plugins::candidate node_judge::describe(const plugins::node_info& node, std::int64_t total,
                                        std::span<const plugins::score_range> ranges) const {
  plugins::candidate result{node.node->name, node.last_chosen, total};
  result.scores.reserve(attempt_.scores.size());
  for (std::size_t index = 0; index < attempt_.scores.size(); ++index)
    result.scores.push_back(
      normalized(*scorer(index).plugin, scorer(index)->score(subject_of(index), node), ranges[index]));
  return result;
}

} // namespace usher::scheduling
