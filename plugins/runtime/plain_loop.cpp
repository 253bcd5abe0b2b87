#include "usher/plugins/runtime/plain_loop.hpp"

#include "usher/plugins/runtime/filter_on_node.hpp"
#include "usher/plugins/runtime/guard.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using node_list = std::vector<const node_info*>;

const std::string& name_of_row(const node_info* row) {
  return row->node->name;
}

node_list by_name(const node_table& cluster) {
  node_list nodes;
  for (const auto& row : cluster.rows())
    if (row.node)
      nodes.push_back(&row);
  std::ranges::sort(nodes, {}, name_of_row);
  return nodes;
}

std::optional<attempt_error> score(const profile& profile, const attempt& attempt, const node_table& cluster,
                                   const node_list& nodes, std::span<candidate> feasible) {
  if (!attempt.pre_score_error.empty())
    return attempt_error{attempt.pre_score_error};
  for (const auto& active : attempt.scores) {
    const auto& each = profile.score[active.position];
    const auto& note = attempt.score_notes[each.id];
    const auto survey = each->surveys() ? each->survey({*attempt.pod, note, cluster}, nodes) : state{};
    for (std::size_t i = 0; i < nodes.size(); ++i)
      feasible[i].scores.push_back(each->score({*attempt.pod, note, cluster, survey}, *nodes[i]));
  }
  return normalize_scores(profile, attempt, feasible);
}

diagnosis diagnose(const profile& profile, const attempt& attempt, const node_table& cluster,
                   std::span<const rejected_node> rejected) {
  diagnosis result;
  node_list resolvable;
  for (const auto& each : rejected) {
    result.count(each.verdict, each.plugins, 1);
    if (each.verdict.code == code::unschedulable)
      resolvable.push_back(cluster.find(each.node));
  }
  result.findings = search_nodes(profile, attempt, cluster, resolvable);
  return result;
}

void rank(const profile& profile, const attempt& attempt, const node_table& cluster, ranking& result) {
  node_list fitting;
  for (const auto* row : by_name(cluster)) {
    if (auto judged = filter_on_node(profile, attempt, cluster, *row); judged.verdict.passed()) {
      fitting.push_back(row);
      result.feasible.push_back({.node = row->node->name, .last_chosen = row->last_chosen});
    } else {
      result.rejected.push_back({row->node->name, std::move(judged.verdict), judged.plugins});
    }
  }
  const auto nominated = attempt.tries_nominated_first()
                           ? std::ranges::find(result.feasible, attempt.pod->nominated_node, &candidate::node)
                           : result.feasible.end();
  std::optional<attempt_error> score_error;
  try {
    score_error = score(profile, attempt, cluster, fitting, result.feasible);
  } catch (const plugin_fault&) {
    if (nominated == result.feasible.end() && !attempt.needs_no_scores()) // Those win unscored.
      throw;
  }

  const auto choose = [&](candidate winner) {
    winner.choices = choose_on(profile, attempt, cluster, *cluster.find(winner.node));
    return winner;
  };
  const auto broken =
    std::ranges::find_if(result.rejected, [](const auto& each) { return each.verdict.is_error(); });
  if (nominated != result.feasible.end() && attempt.query.best_nodes > 0)
    result.outcome = best_nodes::nominated(nominated->node);
  else if (nominated != result.feasible.end())
    result.outcome = choose(*nominated);
  else if (broken != result.rejected.end())
    result.outcome = attempt_error{broken->verdict.message()};
  else if (result.feasible.empty())
    result.outcome = diagnose(profile, attempt, cluster, result.rejected);
  else if (score_error && result.feasible.size() > 1)
    result.outcome = *score_error;
  else if (attempt.query.best_nodes > 0)
    result.outcome = best_nodes::of(result.feasible, attempt.query.best_nodes, result.feasible.size());
  else
    result.outcome = choose(*std::ranges::min_element(result.feasible, &candidate::beats));
}

} // namespace

ranking plain_loop(const profile& profile, const attempt& attempt, const node_table& cluster) {
  ranking result;
  try {
    rank(profile, attempt, cluster, result);
  } catch (const plugin_fault& fault) {
    result.outcome = attempt_error{fault.what()};
  }
  return result;
}

const node_info* best_among(const profile& profile, const attempt& attempt, const node_table& cluster,
                            std::vector<const node_info*> nodes) {
  std::ranges::sort(nodes, {}, name_of_row);
  std::vector<candidate> feasible;
  feasible.reserve(nodes.size());
  for (const auto* row : nodes)
    feasible.push_back({.node = row->node->name});
  try {
    if (!score(profile, attempt, cluster, nodes, feasible))
      return nodes[std::ranges::min_element(feasible, &candidate::beats) - feasible.begin()];
  } catch (const plugin_fault&) {
    return nullptr;
  }
  return nullptr;
}

} // namespace usher::plugins
