#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/group_points.hpp"
#include "usher/plugins/node_resources/scored_resources.hpp"
#include "usher/plugins/node_resources/shortfalls.hpp"
#include "usher/plugins/usage_shape.hpp"

namespace usher::plugins {

/// Keeps a pod off any node that lacks the room for its requests, and scores nodes by how full they would be.
/// An extended resource that a DeviceClass stands behind is left to DynamicResources on the nodes without it.
/// The arguments are read in fit_args.cpp, and the rules are in fit.cpp.
class node_resources_fit final : public pre_filter_plugin,
                                 public filter_plugin,
                                 public pre_score_plugin,
                                 public score_plugin,
                                 public placement_score_plugin {
public:
  static constexpr std::string_view name = "NodeResourcesFit";
  static constexpr std::string_view default_args = R"({"scoringStrategy": {"type": "LeastAllocated",
    "resources": [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}]}})";
  static model::kind_list kinds(const features& enabled) {
    using enum model::resource;
    return enabled.devices.extended_resources
             ? model::declare_each({device_classes, resource_slices, resource_claims})
             : model::kind_list{};
  }

  enum class strategy : std::uint8_t { least_allocated, most_allocated, requested_to_capacity_ratio };

  node_resources_fit(const model::field& args, const features& enabled);

  /// The note names the pod's resources that a class stands behind. It is empty if there are none.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return devices_.extended_resources; }
  /// Names every shortfall. It is unresolvable if the pod would not fit even on the empty node.
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr filter_scanner(const subject& who, instruction_set set) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override {
    return describe_shortfalls(who, node, answer);
  }

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return devices_.scores_extended_resources; }
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;

  /// MostAllocated whatever the strategy, with the domain's nodes summed as one. It goes by the extended
  /// resources and devices that the gang asks for, and by the strategy's resources if it asks for none.
  points score_proposal(const proposal& what, const node_table& cluster) const override;
  bool favours_whole_gangs() const override { return true; }

  /// No more pods that request so much, or more, pass the filter on a node of which so much is used. `note`
  /// is from the PreFilter of one.
  std::int64_t most_that_fit(const model::resource_list& request, const model::node& node,
                             const model::resource_list& used, const state& note) const;

  /// How many pods at least have to leave the node for this one to pass, if none has more than `largest`.
  std::int64_t fewest_to_leave(const subject& who, const node_info& node,
                               const model::resource_list& largest) const;

  bool is_reusable() const override { return true; }
  event_set retry_on() const override {
    return event::node_added | event::node_updated | event::placed_pod_updated | event::placed_pod_removed |
           (devices_.extended_resources ? event::object_changed : 0);
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

private:
  bool ignores(std::string_view resource) const;
  /// Calls `visit(name, amount)` for each request that has to fit.
  template <class Visitor>
  void for_each_request(const model::pod& pod, Visitor visit) const;

  std::vector<std::string> ignored_resources_;
  std::vector<std::string> ignored_groups_;
  strategy strategy_;
  scored_resources scored_;
  usage_shape shape_{}; ///< For RequestedToCapacityRatio.
  device_features devices_;
};

} // namespace usher::plugins
