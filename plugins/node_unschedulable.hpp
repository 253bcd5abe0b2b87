#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

inline constexpr std::string_view cordon_taint = "node.kubernetes.io/unschedulable";

/// A cordon shows both in the Node's spec and as a taint, and is one obstacle.
obstacle cordon_of(const model::node& node);

/// Keeps a pod off a cordoned node, unless it tolerates `node.kubernetes.io/unschedulable:NoSchedule`.
class node_unschedulable final : public filter_plugin {
public:
  static constexpr std::string_view name = "NodeUnschedulable";

  verdict filter(const subject& who, const node_info& node) const override {
    return node.node->unschedulable && !tolerates_cordon(who.pod)
             ? verdict::unresolvable("node(s) were unschedulable")
             : verdict{};
  }

  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;

  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(tolerates_cordon(pod));
  }

  bool is_reusable() const override { return true; }
  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }

private:
  bool tolerates_cordon(const model::pod& pod) const {
    return model::tolerates(pod.spec.tolerations, cordon_);
  }

  model::taint cordon_{.key = std::string{cordon_taint}, .effect = model::taint_effect::no_schedule};
};

} // namespace usher::plugins
