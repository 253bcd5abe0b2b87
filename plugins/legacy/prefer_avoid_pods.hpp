#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Gives no points to a node whose annotation names the pod's ReplicationController or ReplicaSet, and all
/// to any other.
class node_prefer_avoid_pods final : public score_plugin {
public:
  static constexpr std::string_view name = "NodePreferAvoidPods";
  static constexpr std::string_view annotation = "scheduler.alpha.kubernetes.io/preferAvoidPods";
  static model::extras reads() {
    return {.node_annotations = model::name_set::of({std::string{annotation}}), .pod_details = true};
  }

  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
};

} // namespace usher::plugins
