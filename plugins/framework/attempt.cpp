#include "usher/plugins/framework/attempt.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::plugins {
namespace {

std::string names_of(const profile& rules, plugin_set members) {
  std::vector<std::string_view> names;
  for (std::size_t id = 0; id < rules.instances.size(); ++id)
    if ((members & just(id)) != 0)
      names.emplace_back(rules.name_of(id));
  std::ranges::sort(names);
  return fmt::to_string(fmt::join(names, " "));
}

void narrow(const profile& rules, attempt& plan, plugin_id by, std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (plan.only_nodes)
    std::erase_if(names,
                  [&](const auto& name) { return !std::ranges::binary_search(*plan.only_nodes, name); });
  plan.only_nodes = std::move(names);
  plan.narrowed_by |= just(by);
  if (!plan.only_nodes->empty())
    return;
  const auto plugins = names_of(rules, plan.narrowed_by);
  plan.refused_by |= plan.narrowed_by;
  plan.refusal =
    verdict::unresolvable(std::has_single_bit(plan.narrowed_by)
                            ? fmt::format("node(s) didn't satisfy plugin {}", plugins)
                            : fmt::format("node(s) didn't satisfy plugin(s) [{}] simultaneously", plugins));
}

/// Returns the plugins that skipped.
plugin_set run_pre_filter(const profile& rules, attempt& plan, const node_table& cluster, stopwatch& timer) {
  plugin_set skipped = 0;
  for (const auto& each : rules.pre_filter) {
    auto result = each->pre_filter(*plan.pod, cluster);
    timer.plugin_ran(extension_point::pre_filter, each.id, result.verdict.code);
    plan.filter_notes.set(each.id, std::move(result.note));
    if (result.verdict.skipped()) {
      skipped |= just(each.id);
    } else if (result.verdict.is_error()) {
      plan.refusal =
        verdict::error(plugin_error("PreFilter", rules.name_of(each.id), result.verdict.message()));
    } else if (!result.verdict.passed()) {
      plan.refusal = std::move(result.verdict);
      plan.refused_by |= just(each.id);
    } else if (result.only_nodes) {
      narrow(rules, plan, each.id, std::move(*result.only_nodes));
    }
    if (plan.refusal.code > code::unschedulable)
      break;
  }
  return skipped;
}

plugin_set run_pre_score(const profile& rules, attempt& plan, const node_table& cluster, stopwatch& timer) {
  plugin_set skipped = 0;
  for (const auto& each : rules.pre_score) {
    auto result = each->pre_score(*plan.pod, cluster);
    timer.plugin_ran(extension_point::pre_score, each.id, result.verdict.code);
    if (!result.verdict.passed()) {
      plan.pre_score_error = plugin_error("PreScore", rules.name_of(each.id), result.verdict.message());
      return ~plugin_set{0};
    }
    skipped |= result.verdict.skipped() ? just(each.id) : 0;
    plan.score_notes.set(each.id, std::move(result.note));
  }
  return skipped;
}

} // namespace

attempt prepare_to_filter(const profile& rules, model::pod_ptr pod, const node_table& cluster,
                          stopwatch& timer) {
  attempt plan{.pod = std::move(pod)};
  if (const auto& problem = plan.pod->spec.unreadable; !problem.empty()) {
    plan.refusal = verdict::unresolvable("usher cannot read this pod: " + problem);
    return plan;
  }

  const auto skipped = run_pre_filter(rules, plan, cluster, timer);
  timer.point_ended(extension_point::pre_filter, plan.refusal.code);
  if (plan.refusal.code > code::unschedulable)
    return plan;
  // kube-scheduler filters the nominated node before it looks at the narrowed set.
  if (const auto& nominated = plan.pod->nominated_node; plan.only_nodes && !nominated.empty())
    if (auto& names = *plan.only_nodes; !std::ranges::binary_search(names, nominated))
      names.insert(std::ranges::lower_bound(names, nominated), nominated);
  plan.filters.reserve(rules.filter.size());
  for (std::size_t i = 0; i < rules.filter.size(); ++i)
    if (const auto& each = rules.filter[i]; (skipped & just(each.id)) == 0)
      plan.filters.push_back(
        {static_cast<std::uint8_t>(i), each->filter_signature(*plan.pod, plan.filter_notes[each.id])});
  return plan;
}

attempt prepare(const profile& rules, model::pod_ptr pod, const node_table& cluster, stopwatch& timer) {
  auto plan = prepare_to_filter(rules, std::move(pod), cluster, timer);
  if (!plan.refusal.passed())
    return plan;
  const auto skipped = run_pre_score(rules, plan, cluster, timer);
  timer.point_ended(extension_point::pre_score, plan.pre_score_error.empty() ? code::success : code::error);
  plan.scores.reserve(rules.score.size());
  for (std::size_t i = 0; i < rules.score.size(); ++i)
    if (const auto& each = rules.score[i]; (skipped & just(each.id)) == 0)
      plan.scores.push_back(
        {static_cast<std::uint8_t>(i), each->score_signature(*plan.pod, plan.score_notes[each.id])});
  return plan;
}

verdict narrowing_verdict(const profile& rules, const attempt& plan) {
  return verdict::unresolvable(
    fmt::format("node(s) didn't satisfy plugin(s) [{}]", names_of(rules, plan.narrowed_by)));
}

plugin_states choose_on(const profile& rules, const attempt& plan, const node_table& nodes,
                        const node_info& node) {
  plugin_states choices;
  for (const auto& active : plan.filters) {
    const auto& each = rules.filter[active.position];
    choices.set(each.id, each->choose({*plan.pod, plan.filter_notes[each.id], nodes}, node));
  }
  return choices;
}

std::string plugin_error(std::string_view point, std::string_view plugin, std::string_view problem) {
  return fmt::format(R"(running {} plugin "{}": {})", point, plugin, problem);
}

std::string filter_error(std::string_view plugin, const verdict& problem) {
  return fmt::format(R"(running "{}" filter plugin: {})", plugin, problem.message());
}

} // namespace usher::plugins
