#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod off a cordoned node, unless it tolerates `node.kubernetes.io/unschedulable:NoSchedule`.
class node_unschedulable final : public filter_plugin {
public:
  static constexpr std::string_view name = "NodeUnschedulable";

  verdict filter(const subject& who, const node_info& node) const override {
    return node.node->unschedulable && !tolerates_cordon(who.pod)
             ? verdict::unresolvable("node(s) were unschedulable")
             : verdict{};
  }

  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(tolerates_cordon(pod));
  }

  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }

private:
  bool tolerates_cordon(const model::pod& pod) const {
    return model::tolerates(pod.spec.tolerations, cordon_);
  }

  model::taint cordon_{.key = "node.kubernetes.io/unschedulable", .effect = model::taint_effect::no_schedule};
};

} // namespace usher::plugins
