#include "usher/plugins/framework/plain_loop.hpp"

#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/framework/guard.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

using node_list = std::vector<const node_info*>;

node_list by_name(const node_table& cluster) {
  node_list nodes;
  for (const auto& row : cluster.rows())
    if (row.node)
      nodes.push_back(&row);
  std::ranges::sort(nodes, {}, [](const node_info* row) -> const std::string& { return row->node->name; });
  return nodes;
}

rejected_node judge(const profile& rules, const attempt& plan, const node_table& cluster,
                    const node_info& row) {
  const auto& name = row.node->name;
  if (!plan.refusal.passed())
    return {name, plan.refusal, plan.refused_by};
  if (plan.only_nodes && !std::ranges::binary_search(*plan.only_nodes, name))
    return {name, narrowing_verdict(rules, plan), plan.narrowed_by};
  auto [answer, plugin] = filter_node(rules, plan, cluster, row);
  if (answer.is_error())
    answer = verdict::error(filter_error(rules.name_of(plugin), answer));
  else if (auto all = rules.runs_all_filters ? filter_fully(rules, plan, cluster, row) : full_rejection{};
           all.plugins != 0)
    return {name, std::move(all.verdict), all.plugins};
  return {name, std::move(answer), just(plugin)};
}

std::optional<attempt_error> score(const profile& rules, const attempt& plan, const node_table& cluster,
                                   const node_list& nodes, std::span<candidate> feasible) {
  if (!plan.pre_score_error.empty())
    return attempt_error{plan.pre_score_error};
  for (const auto& active : plan.scores) {
    const auto& each = rules.score[active.position];
    const auto& note = plan.score_notes[each.id];
    const auto survey = each->surveys() ? each->survey({*plan.pod, note, cluster}, nodes) : state{};
    for (std::size_t i = 0; i < nodes.size(); ++i)
      feasible[i].scores.push_back(each->score({*plan.pod, note, cluster, survey}, *nodes[i]));
  }
  return normalize_scores(rules, plan, feasible);
}

diagnosis diagnose(const profile& rules, const attempt& plan, const node_table& cluster,
                   std::span<const rejected_node> rejected) {
  diagnosis result;
  node_list curable;
  for (const auto& each : rejected) {
    result.count(each.verdict, each.plugins, 1);
    if (each.verdict.code == code::unschedulable)
      curable.push_back(cluster.find(each.node));
  }
  result.findings = search_nodes(rules, plan, cluster, curable);
  return result;
}

void rank(const profile& rules, const attempt& plan, const node_table& cluster, ranking& result) {
  node_list fitting;
  for (const auto* row : by_name(cluster)) {
    if (auto judged = judge(rules, plan, cluster, *row); judged.verdict.passed()) {
      fitting.push_back(row);
      result.feasible.push_back({.node = row->node->name, .last_chosen = row->last_chosen});
    } else {
      result.rejected.push_back(std::move(judged));
    }
  }
  const auto nominated = plan.tries_nominated_first()
                           ? std::ranges::find(result.feasible, plan.pod->nominated_node, &candidate::node)
                           : result.feasible.end();
  std::optional<attempt_error> score_error;
  try {
    score_error = score(rules, plan, cluster, fitting, result.feasible);
  } catch (const plugin_fault&) {
    if (nominated == result.feasible.end()) // That one wins unscored.
      throw;
  }

  const auto choose = [&](candidate winner) {
    winner.choices = choose_on(rules, plan, cluster, *cluster.find(winner.node));
    return winner;
  };
  const auto broken =
    std::ranges::find_if(result.rejected, [](const auto& each) { return each.verdict.is_error(); });
  if (nominated != result.feasible.end() && plan.counsel.sample > 0)
    result.outcome = node_sample{{nominated->node}, true};
  else if (nominated != result.feasible.end())
    result.outcome = choose(*nominated);
  else if (broken != result.rejected.end())
    result.outcome = attempt_error{broken->verdict.message()};
  else if (result.feasible.empty())
    result.outcome = diagnose(rules, plan, cluster, result.rejected);
  else if (score_error && result.feasible.size() > 1)
    result.outcome = *score_error;
  else if (auto sorted = plan.counsel.sample > 0 ? result.feasible : std::vector<candidate>{};
           !sorted.empty())
    result.outcome = node_sample::of(sorted, plan.counsel.sample);
  else
    result.outcome = choose(*std::ranges::min_element(result.feasible, &candidate::beats));
}

} // namespace

ranking plain_loop(const profile& rules, const attempt& plan, const node_table& cluster) {
  ranking result;
  try {
    rank(rules, plan, cluster, result);
  } catch (const plugin_fault& fault) {
    result.outcome = attempt_error{fault.what()};
  }
  return result;
}

} // namespace usher::plugins
