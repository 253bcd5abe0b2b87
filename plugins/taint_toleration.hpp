#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod off a node with a NoSchedule or NoExecute taint that it does not tolerate, and prefers nodes
/// with fewer untolerated PreferNoSchedule taints.
class taint_toleration final : public filter_plugin, public score_plugin {
public:
  static constexpr std::string_view name = "TaintToleration";

  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;

  /// The number of untolerated PreferNoSchedule taints.
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  normalization normalizes() const override { return normalization::by_range; }
  points normalize(points raw, score_range range) const override {
    return max_points - scale_to_max(raw, range);
  }

  bool is_reusable() const override { return true; }
  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }
  std::vector<extension_point> idle_points() const override { return {extension_point::pre_score}; }
};

} // namespace usher::plugins
