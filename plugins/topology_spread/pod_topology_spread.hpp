#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/topology_spread/constraints.hpp"
#include "usher/plugins/topology_spread/skew_describer.hpp"

namespace usher::plugins {

/// Keeps like pods evenly spread over zones, hosts or any other node label. `DoNotSchedule` constraints
/// filter (filter.cpp), and `ScheduleAnyway` ones score (score.cpp).
class pod_topology_spread final : public pre_filter_plugin,
                                  public filter_plugin,
                                  public pre_score_plugin,
                                  public score_plugin {
public:
  static constexpr std::string_view name = "PodTopologySpread";
  static constexpr std::string_view default_args = R"({"defaultingType": "System"})";
  static model::kind_list kinds() {
    using enum model::resource;
    return model::declare_each({services, replication_controllers, replica_sets, stateful_sets});
  }

  pod_topology_spread(const model::field& args, const features& /*enabled*/) : constraints_(args) {}

  const spread_constraints& constraints() const { return constraints_; }

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  /// With the pod there, the node's domain may have at most `maxSkew` more such pods than the emptiest.
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr filter_scanner(const subject& who, instruction_set set) const override;
  count_list filter_counts(const state& note) const override;
  describer describer_for(const subject& who) const override { return skew_describer(who, constraints_); }

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  /// Finds over how many domains the feasible nodes are spread. A constraint with more of them weighs more.
  state survey(const subject& who, std::span<const node_info* const> feasible) const override;
  state survey_blocks(const subject& who, const row_set& feasible) const override;
  state merge_surveys(const state& a, const state& b) const override;
  std::string survey_key(const state& note) const override;
  bool surveys() const override { return true; }
  /// The weighted number of such pods around the node, so lower is better.
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  count_list score_counts(const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;
  normalization normalizes() const override { return normalization::by_range; }
  points normalize(points raw, score_range range) const override;

  bool is_reusable() const override { return true; }
  state recount(extension_point point, const state& note, const node_table& cluster) const override {
    return point == extension_point::pre_filter ? recount_hard(note, cluster) : recount_soft(note, cluster);
  }

  /// Adding a pod can help as well as removing one, as it may raise the emptiest domain.
  event_set retry_on() const override {
    return event::any_node | event::any_placed_pod | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

private:
  static state recount_hard(const state& note, const node_table& cluster);
  static state recount_soft(const state& note, const node_table& cluster);

  spread_constraints constraints_;
};

} // namespace usher::plugins
