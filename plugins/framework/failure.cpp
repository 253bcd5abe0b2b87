#include "usher/plugins/framework/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace usher::plugins {
namespace {

std::string tally(const diagnosis& why) {
  std::vector<std::string> parts;
  parts.reserve(why.reasons.size());
  for (const auto& [reason, nodes] : why.reasons)
    parts.push_back(fmt::format("{} {}", nodes, reason));
  std::ranges::sort(parts); // As text, so "10 x" precedes "2 y".
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string none_available(std::size_t nodes, const std::string& body) {
  return fmt::format("0/{} nodes are available:{}", nodes, body.empty() ? "" : ' ' + body + '.');
}

/// Returns the text that follows the tally.
std::string run_post_filter(const profile& rules, const attempt& plan, const node_table& cluster,
                            const diagnosis& why, failure& into) {
  verdict collected;
  for (const auto& each : rules.post_filter) {
    std::vector<state> findings;
    for (const auto& [plugin, value] : why.findings.entries)
      if (plugin == each.id)
        findings.push_back(value);
    auto result = each->post_filter({*plan.pod, plan.filter_notes[each.id], cluster}, findings);
    into.effects.append(result.effects);
    if (result.nominated_node)
      into.nominated_node = std::move(result.nominated_node);
    if (result.verdict.code != code::unschedulable && !result.verdict.skipped())
      return result.verdict.message();
    std::ranges::move(result.verdict.reasons, std::back_inserter(collected.reasons));
  }
  return collected.message();
}

} // namespace

failure conclude_unschedulable(const profile& rules, const attempt& plan, const node_table& cluster,
                               const diagnosis& why) {
  if (cluster.node_count() == 0)
    return {.message = "no nodes available to schedule pods", .nominated_node = ""};
  failure result{.message = none_available(cluster.node_count(),
                                           plan.refusal.passed() ? tally(why) : plan.refusal.message()),
                 .rejected_by = why.rejected_by};
  if (const auto tail = run_post_filter(rules, plan, cluster, why, result); !tail.empty())
    result.message += ' ' + tail;
  return result;
}

failure conclude_rejected(const profile& rules, std::string_view point, plugin_id plugin,
                          const verdict& answer) {
  if (answer.is_error())
    return failure::error(plugin_error(point, rules.name_of(plugin), answer.message()));
  diagnosis why;
  why.count(answer, just(plugin), 1);
  return {.message = none_available(1, tally(why)), .rejected_by = why.rejected_by, .nominated_node = ""};
}

} // namespace usher::plugins
