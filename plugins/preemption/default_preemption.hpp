#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/runtime/cluster_search.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

/// Makes room for a pod that fits nowhere, by evicting pods of lower priority from the node where that does
/// the least `preemption_cost`. Disruption budgets steer the choice, but never forbid it.
///
/// Every node is weighed, so the args, which bound kube-scheduler's sample, are only checked. A tie is broken
/// as for placements.
class default_preemption final : public post_filter_plugin, public cluster_search {
public:
  static constexpr std::string_view name = "DefaultPreemption";
  static constexpr std::string_view default_args =
    R"({"minCandidateNodesAbsolute": 100, "minCandidateNodesPercentage": 10})";
  static model::kind_list kinds() {
    return {model::declare(model::resource::disruption_budgets, {.in_shards = true})};
  }

  default_preemption(const model::field& args, const features& enabled);

  /// Null if the profile does not have it at PostFilter.
  static const default_preemption* of(const profile& profile);
  /// Those of the profile's preemption policy if it governs the pod, and else those of priority.
  std::unique_ptr<eviction_rules> rules_for(const profile& profile, const model::pod& preemptor,
                                            const node_table& cluster) const;

  state search(const profile& profile, const attempt& attempt, const node_table& nodes,
               std::span<const node_info* const> resolvable) const override;
  /// Weighs the nodes with members of pod groups, which may span shards. It weighs all nodes for a pod that a
  /// policy governs or that preempts for devices, and then stops at the hundredth that would do.
  state search_cluster(const profile& profile, const attempt& attempt, const node_table& cluster,
                       std::span<const state> findings) const override;
  /// A pod keeps its nomination while it may not preempt, and loses it if no node would do.
  post_filter_result post_filter(const subject& who, std::span<const state> findings) const override;

  std::vector<extension_point> idle_points() const override {
    return {extension_point::pre_enqueue, extension_point::pod_group_post_filter};
  }

private:
  bool goes_by_groups_;
  bool announces_victims_;
};

/// How the message of a pod that preempts ends, from 1.37 on.
std::string victim_announcement(const std::string& node, std::size_t victims);
/// Removes that ending, and returns whether there was one.
bool remove_victim_announcement(std::string& message);

} // namespace usher::plugins
