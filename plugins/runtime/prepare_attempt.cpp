#include "usher/plugins/runtime/prepare_attempt.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::plugins {
namespace {

std::string names_of(const profile& profile, plugin_set members) {
  std::vector<std::string_view> names;
  for (std::size_t id = 0; id < profile.instances.size(); ++id)
    if ((members & just(id)) != 0)
      names.emplace_back(profile.name_of(id));
  std::ranges::sort(names);
  return fmt::to_string(fmt::join(names, " "));
}

void narrow(const profile& profile, attempt& attempt, plugin_id by, std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  if (attempt.only_nodes)
    std::erase_if(names,
                  [&](const auto& name) { return !std::ranges::binary_search(*attempt.only_nodes, name); });
  attempt.only_nodes = std::move(names);
  attempt.narrowed_by |= just(by);
  if (!attempt.only_nodes->empty())
    return;
  const auto plugins = names_of(profile, attempt.narrowed_by);
  attempt.refused_by |= attempt.narrowed_by;
  attempt.refusal =
    verdict::unresolvable(std::has_single_bit(attempt.narrowed_by)
                            ? fmt::format("node(s) didn't satisfy plugin {}", plugins)
                            : fmt::format("node(s) didn't satisfy plugin(s) [{}] simultaneously", plugins));
}

/// Returns the plugins that skipped.
plugin_set run_pre_filter(const profile& profile, attempt& attempt, const node_table& cluster,
                          stopwatch& timer) {
  plugin_set skipped = 0;
  for (const auto& each : profile.pre_filter) {
    auto result = each->pre_filter(*attempt.pod, cluster);
    timer.plugin_ran(extension_point::pre_filter, each.id, result.verdict.code);
    attempt.filter_notes.set(each.id, std::move(result.note));
    if (result.verdict.skipped()) {
      skipped |= just(each.id);
    } else if (result.verdict.is_error()) {
      attempt.refusal =
        verdict::error(plugin_error("PreFilter", profile.name_of(each.id), result.verdict.message()));
    } else if (!result.verdict.passed()) {
      attempt.refusal = std::move(result.verdict);
      attempt.refused_by |= just(each.id);
    } else if (result.only_nodes) {
      narrow(profile, attempt, each.id, std::move(*result.only_nodes));
    }
    if (attempt.refusal.code > code::unschedulable)
      break;
  }
  return skipped;
}

plugin_set run_pre_score(const profile& profile, attempt& attempt, const node_table& cluster,
                         stopwatch& timer) {
  plugin_set skipped = 0;
  for (const auto& each : profile.pre_score) {
    auto result = each->pre_score(*attempt.pod, cluster);
    timer.plugin_ran(extension_point::pre_score, each.id, result.verdict.code);
    if (!result.verdict.passed()) {
      attempt.pre_score_error = plugin_error("PreScore", profile.name_of(each.id), result.verdict.message());
      return ~plugin_set{0};
    }
    skipped |= result.verdict.skipped() ? just(each.id) : 0;
    attempt.score_notes.set(each.id, std::move(result.note));
  }
  return skipped;
}

} // namespace

attempt prepare_to_filter(const profile& profile, model::pod_ptr pod, const node_table& cluster,
                          stopwatch& timer) {
  attempt attempt{.pod = std::move(pod)};
  if (const auto& problem = attempt.pod->spec.rare->unreadable; !problem.empty()) {
    attempt.refusal = verdict::unresolvable("usher cannot read this pod: " + problem);
    return attempt;
  }

  const auto skipped = run_pre_filter(profile, attempt, cluster, timer);
  timer.point_ended(extension_point::pre_filter, attempt.refusal.code);
  if (attempt.refusal.code > code::unschedulable)
    return attempt;
  // kube-scheduler filters the nominated node before it looks at the narrowed set.
  if (const auto& nominated = attempt.pod->nominated_node; attempt.only_nodes && !nominated.empty())
    if (auto& names = *attempt.only_nodes; !std::ranges::binary_search(names, nominated))
      names.insert(std::ranges::lower_bound(names, nominated), nominated);
  attempt.filters.reserve(profile.filter.size());
  for (std::size_t i = 0; i < profile.filter.size(); ++i)
    if (const auto& each = profile.filter[i]; (skipped & just(each.id)) == 0)
      attempt.filters.push_back(
        {static_cast<std::uint8_t>(i), each->filter_signature(*attempt.pod, attempt.filter_notes[each.id])});
  return attempt;
}

attempt prepare(const profile& profile, model::pod_ptr pod, const node_table& cluster, stopwatch& timer) {
  auto attempt = prepare_to_filter(profile, std::move(pod), cluster, timer);
  if (!attempt.refusal.passed())
    return attempt;
  const auto skipped = run_pre_score(profile, attempt, cluster, timer);
  timer.point_ended(extension_point::pre_score,
                    attempt.pre_score_error.empty() ? code::success : code::error);
  attempt.scores.reserve(profile.score.size());
  for (std::size_t i = 0; i < profile.score.size(); ++i)
    if (const auto& each = profile.score[i]; (skipped & just(each.id)) == 0)
      attempt.scores.push_back(
        {static_cast<std::uint8_t>(i), each->score_signature(*attempt.pod, attempt.score_notes[each.id])});
  return attempt;
}

verdict narrowing_verdict(const profile& profile, const attempt& attempt) {
  return verdict::unresolvable(
    fmt::format("node(s) didn't satisfy plugin(s) [{}]", names_of(profile, attempt.narrowed_by)));
}

plugin_states choose_on(const profile& profile, const attempt& attempt, const node_table& nodes,
                        const node_info& node) {
  plugin_states choices;
  for (const auto& active : attempt.filters) {
    const auto& each = profile.filter[active.position];
    choices.set(each.id, each->choose({*attempt.pod, attempt.filter_notes[each.id], nodes}, node));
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
