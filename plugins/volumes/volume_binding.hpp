#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/usage_shape.hpp"

namespace usher::plugins {

/// Keeps a pod on the nodes that can reach its bound volumes, and where its other claims can get one: a free
/// volume, or else a new one. It holds those from Reserve on, asks for them at PreBind, and has the pod wait
/// until the volume controller has bound every claim. Evicting pods cures nothing here.
///
/// The rules are in volume_plan.hpp.
class volume_binding final : public pre_filter_plugin,
                             public filter_plugin,
                             public pre_score_plugin,
                             public score_plugin,
                             public reserve_plugin,
                             public pre_bind_plugin {
public:
  static constexpr std::string_view name = "VolumeBinding";
  static constexpr std::string_view default_args = R"({"bindTimeoutSeconds": 600})";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each(
      {volume_claims, volumes, storage_classes, csi_nodes, csi_drivers, storage_capacities});
  }

  volume_binding(const model::field& args, const features& enabled);

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr filter_scanner(const subject& who, instruction_set set) const override;
  state choose(const subject& who, const node_info& node) const override;
  obstacles describe_refusal(const subject& who, const verdict& answer) const override;
  describer describer_for(const subject& who) const override;

  /// Skips unless StorageCapacityScoring is on.
  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;

  reserve_result reserve(const placement& where, const node_table& cluster) const override;
  /// What has been written stays, as the controller may have acted on it.
  effects unreserve(const placement& /*where*/) const override { return {}; }
  step pre_bind(const placement& where) const override;
  bool has_work(const placement& where) const override { return !where.choice.empty(); }
  review_result review(const placement& where, const node_table& cluster) const override;

  event_set retry_on() const override {
    return event::node_added | event::node_updated | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

private:
  model::duration timeout_;
  std::optional<usage_shape> shape_;
};

} // namespace usher::plugins
