#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/features.hpp"

namespace usher::plugins {

/// Makes room for a pod that fits nowhere, by evicting pods of lower priority from the node where that does
/// the least `preemption_cost`. Disruption budgets steer the choice, but never forbid it.
///
/// Every node is weighed, so the args, which bound kube-scheduler's sample, are only checked. A tie is broken
/// as for placements.
class default_preemption final : public post_filter_plugin {
public:
  static constexpr std::string_view name = "DefaultPreemption";
  static constexpr std::string_view default_args =
    R"({"minCandidateNodesAbsolute": 100, "minCandidateNodesPercentage": 10})";
  static model::kind_list kinds() {
    return {model::declare(model::resource::disruption_budgets, {.in_shards = true})};
  }

  default_preemption(const model::field& args, const features& enabled);

  state search(const profile& profile, const attempt& attempt, const node_table& nodes,
               std::span<const node_info* const> resolvable) const override;
  /// A pod keeps its nomination while it may not preempt, and loses it if no node would do.
  post_filter_result post_filter(const subject& who, std::span<const state> findings) const override;

  std::vector<extension_point> idle_points() const override { return {extension_point::pre_enqueue}; }
};

} // namespace usher::plugins
