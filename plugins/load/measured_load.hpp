#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/indexes/load/node_loads.hpp"
#include "usher/plugins/load/load_formula.hpp"

namespace usher::plugins {

/// Scores nodes by what they use, as `metrics.k8s.io` reports it and `node_loads` corrects it. It evens the
/// load out, or packs it up to a target. It rejects a node only if it is given a `maxUtilization`.
class measured_load final : public pre_filter_plugin,
                            public filter_plugin,
                            public pre_score_plugin,
                            public score_plugin,
                            public reserve_plugin {
public:
  static constexpr std::string_view name = measured_load_name;
  static constexpr std::string_view default_args =
    R"({"strategy": "Spread", "pollInterval": "15s", "maxSampleAge": "3m0s"})";
  static model::kind_list kinds(const model::field& args) {
    return metrics_kinds(args["pollInterval"].time_span());
  }

  measured_load(const model::field& args, const features& enabled);

  /// The percentages up to which it fills a node on purpose. 0 if it has no such setting.
  load_limit fills_up_to() const;

  void prepare_table(const node_table& cluster) const override;
  std::vector<extension_point> points_implied_by(extension_point point) const override;

  /// A pod that has only one node to go to, as a DaemonSet's does, is not filtered.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  /// Rejects a node that is at the limit already, whatever the pod would add. So no pod is too large to
  /// start, and a node that falls below the limit suits every pod that it has rejected. Preemption cures
  /// nothing.
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;
  normalization normalizes() const override {
    return formula_.packs ? normalization::by_range : normalization::none;
  }
  /// Only the best nodes get 100, so that pods which add less than a point still go to one node.
  points normalize(points raw, score_range range) const override;
  bool normalizes_against_best() const override { return formula_.packs; }

  reserve_result reserve(const placement& where, const node_table& cluster) const override;
  effects unreserve(const placement& /*where*/) const override { return {}; }

  event_set retry_on() const override { return event::node_added | event::node_updated | event::load_fell; }
  bool may_help(const rejection& earlier, const change& what) const override;

private:
  load_formula formula_;
  load_limit limit_;
  std::chrono::seconds max_age_;
  bool is_recorded_;
};

} // namespace usher::plugins
