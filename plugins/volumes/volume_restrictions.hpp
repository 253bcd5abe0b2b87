#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod off a node where another pod has one of its inline disks, and off every node while another pod
/// has one of its ReadWriteOncePod claims. Evicting that pod cures either.
class volume_restrictions final : public pre_filter_plugin, public filter_plugin {
public:
  static constexpr std::string_view name = "VolumeRestrictions";
  static model::kind_list kinds() { return {model::declare(model::resource::volume_claims)}; }

  /// Refuses a pod whose claim does not exist.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  obstacles describe_refusal(const subject& who, const verdict& answer) const override;
  describer describer_for(const subject& who) const override;

  event_set retry_on() const override {
    return event::node_added | event::node_removed | event::placed_pod_removed | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;
};

} // namespace usher::plugins
