#pragma once

#include "usher/plugins/rebalancing/settings.hpp"
#include "usher/plugins/runtime/profile.hpp"
#include "usher/plugins/topology_spread/pod_topology_spread.hpp"

namespace usher::plugins {

/// Has the leader move a profile's pods towards some goals. It holds the settings, and declares what has to
/// be read: explain/plans/ makes the plans, and actors/coordinator/moves/ carries them out.
///
/// With the goal `consolidate`, its score keeps new pods off the nodes that are empty or are being emptied,
/// as long as another node fits. That needs no memory, so it outlasts a failover. With `spread` too, a
/// pod's own soft constraints come before that, or else the next plan would move it.
class rebalancing final : public pre_score_plugin, public score_plugin {
public:
  static constexpr std::string_view name = "Rebalancing";
  static constexpr std::string_view default_args =
    R"({"moveJobs": false, "interval": "2m0s", "movesPerMinute": 10, "concurrentMoves": 3, "timeout": "5m0s",
    "pauseAfterFailure": "30m0s"})";
  /// It outweighs all other scores together.
  static constexpr std::int32_t implied_weight = 100;
  static constexpr std::array<std::string_view, 2> node_protections{
    "cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"};

  static model::extras reads();
  static model::kind_list kinds_for(const model::field& args, const features& enabled);

  rebalancing(const model::field& args, const features& enabled);

  /// Nothing unless the profile has the plugin, with a goal. A node is hot above 80% by default, or above
  /// what the profile's MeasuredLoad fills it to.
  static std::optional<rebalancing_settings> of(const profile& profile);
  /// Those of the first profile that has any. The others have the same.
  static std::optional<rebalancing_settings> of(const profile_set& profiles);

  void prepare_table(const node_table& cluster) const override;

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  bool is_reusable() const override { return true; }
  state recount(extension_point point, const state& note, const node_table& cluster) const override;

private:
  rebalancing_settings settings_;
  bool is_recorded_;
  pod_topology_spread skews_; ///< Its filter says where the soft constraints would hold. The note is its own.
};

/// Whether the pod keeps an autoscaler from just removing its node.
bool is_workload(const model::pod& placed);

} // namespace usher::plugins
