#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Puts a pod on the node, and on the devices there, where it strands the least of what later pods need.
/// Those are taken to be like the pods that the cluster has. A device is a unit of an extended resource, or a
/// node's own DRA device. `demand_forecast` learns the mix, and `placement_loss` has the rule.
class fragmentation final : public pre_score_plugin, public score_plugin, public device_ranker {
public:
  static constexpr std::string_view name = "Fragmentation";
  static constexpr std::string_view default_args = R"({"learnFromPending": true})";

  fragmentation(const model::field& args, const features& enabled);

  void prepare_table(const node_table& cluster) const override;

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;
  normalization normalizes() const override { return normalization::by_range; }
  /// The best nodes get 100, and the others 4 less for each doubling of how much more they lose. Losses run
  /// from a thousandth of a device to many, and each has to count.
  points normalize(points raw, score_range range) const override;
  bool normalizes_against_best() const override { return true; }

  std::vector<const model::device*> rank_devices(const subject& who, const node_info& node) const override;

private:
  device_features enabled_;
  bool learns_from_pending_;
};

} // namespace usher::plugins
