#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod off any node whose kubelet does not declare the features that the pod's spec relies on.
class node_declared_features final : public pre_filter_plugin, public filter_plugin {
public:
  static constexpr std::string_view name = "NodeDeclaredFeatures";

  /// Without its gate it passes every node, even if a profile names it.
  explicit node_declared_features(const features& enabled)
    : is_enabled_(enabled.node_declared_features), names_missing_(enabled.names_missing_features) {}

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  verdict filter(const subject& who, const node_info& node) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(pod.spec.rare->node_features);
  }

  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }

private:
  bool is_enabled_;
  bool names_missing_;
};

/// What the pod needs and the node does not declare, by name.
std::vector<std::string> missing_features(const model::pod& pod, const model::node& node);

} // namespace usher::plugins
