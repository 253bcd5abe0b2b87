#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/pod_affinity/affinity_describer.hpp"

namespace usher::plugins {

/// Draws a pod to the domains of some pods and keeps it from those of others, by its own terms and by the
/// terms of placed pods. Required terms filter (filter.cpp), and preferred ones score (score.cpp).
class inter_pod_affinity final : public pre_filter_plugin,
                                 public filter_plugin,
                                 public pre_score_plugin,
                                 public score_plugin {
public:
  static constexpr std::string_view name = "InterPodAffinity";
  static constexpr std::string_view default_args =
    R"({"hardPodAffinityWeight": 1, "ignorePreferredTermsOfExistingPods": false})";
  static model::kind_list kinds() { return {model::declare(model::resource::namespaces)}; }

  inter_pod_affinity(const model::field& args, const features& enabled);

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  /// Checks the pod's affinity, then its anti-affinity, and then the anti-affinity of placed pods.
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr filter_scanner(const subject& who, instruction_set set) const override;
  count_list filter_counts(const state& note) const override;
  describer describer_for(const subject& who) const override { return affinity_describer(who); }

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  /// A term's weight for each pod in the node's domain that it links with this one; negative if it repels.
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  count_list score_counts(const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;
  normalization normalizes() const override { return normalization::by_range; }
  points normalize(points raw, score_range range) const override;

  event_set retry_on() const override {
    return event::any_node | event::any_placed_pod | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

private:
  std::int32_t hard_affinity_weight_; ///< What a placed pod's required affinity to this pod scores.
  bool scores_only_with_own_terms_;
};

} // namespace usher::plugins
