#include "usher/plugins/runtime/filter_on_node.hpp"

#include <algorithm>
#include <bit>

namespace usher::plugins {

full_rejection filter_on_node(const profile& profile, const attempt& attempt, const node_table& cluster,
                              const node_info& node, const placed_pod* own) {
  if (!attempt.refusal.passed())
    return {attempt.refusal, attempt.refused_by};
  if (attempt.only_nodes && !std::ranges::binary_search(*attempt.only_nodes, node.node->name))
    return {narrowing_verdict(profile, attempt), attempt.narrowed_by};
  auto [answer, plugin] = own == nullptr ? filter_node(profile, attempt, cluster, node)
                                         : trial{profile, attempt, cluster, node, {&own, 1}}.filter();
  if (answer.passed())
    return {};
  if (answer.is_error())
    return {verdict::error(filter_error(profile.name_of(plugin), answer)), just(plugin)};
  if (profile.runs_all_filters && own == nullptr && attempt.filters.size() > 1)
    if (auto all = filter_fully(profile, attempt, cluster, node); std::popcount(all.plugins) > 1)
      return all;
  return {std::move(answer), just(plugin)};
}

} // namespace usher::plugins
