#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/node_resources/scored_resources.hpp"

namespace usher::plugins {

/// Prefers nodes whose resources would be used in equal shares. From Kubernetes 1.36 it scores how much the
/// pod improves that balance, and an unchanged one gets 75.
class balanced_allocation final : public pre_score_plugin, public score_plugin {
public:
  static constexpr std::string_view name = "NodeResourcesBalancedAllocation";
  static constexpr std::string_view default_args =
    R"({"resources": [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}]})";
  static model::kind_list kinds(const features& enabled) {
    using enum model::resource;
    return enabled.devices.scores_extended_resources
             ? model::declare_each({device_classes, resource_slices, resource_claims})
             : model::kind_list{};
  }

  balanced_allocation(const model::field& args, const features& enabled);

  /// Skips a pod that requests none of the resources.
  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  /// Declines unless exactly two resources count, and no devices.
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;
  bool is_reusable() const override { return true; }

private:
  scored_resources scored_;
  bool by_change_;
  device_features devices_;
};

} // namespace usher::plugins
