#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod off a node where its volumes would exceed the limit of a CSI driver. A volume that a pod there
/// uses already is free, and one that is still attached counts although its pod has gone. With
/// VolumeLimitScaling, a node that lacks a required driver takes none of its volumes.
class node_volume_limits final : public pre_filter_plugin, public filter_plugin {
public:
  static constexpr std::string_view name = "NodeVolumeLimits";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each(
      {volume_claims, volumes, storage_classes, csi_nodes, csi_drivers, volume_attachments});
  }

  explicit node_volume_limits(const features& enabled)
    : requires_drivers_(enabled.volume_limit_scaling),
      only_those_that_ask_(enabled.drivers_ask_to_be_required) {}

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  describer describer_for(const subject& who) const override;

  event_set retry_on() const override {
    return event::node_added | event::placed_pod_added | event::placed_pod_removed | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

private:
  bool requires_drivers_;
  bool only_those_that_ask_;
};

} // namespace usher::plugins
