#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod within the zones and regions that its bound volumes are labelled with. A node with no such
/// label passes.
class volume_zone final : public pre_filter_plugin, public filter_plugin {
public:
  static constexpr std::string_view name = "VolumeZone";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each({volume_claims, volumes, storage_classes});
  }

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  obstacles describe_refusal(const subject& who, const verdict& answer) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;

  event_set retry_on() const override {
    return event::node_added | event::node_updated | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;
};

} // namespace usher::plugins
