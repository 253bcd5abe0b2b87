#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Applies a pod's nodeSelector and node affinity, together with the profile's `addedAffinity`.
class node_affinity final : public pre_filter_plugin,
                            public filter_plugin,
                            public pre_score_plugin,
                            public score_plugin {
public:
  static constexpr std::string_view name = "NodeAffinity";
  static constexpr std::string_view default_args = "{}";

  node_affinity(const model::field& args, const features& enabled);

  /// If every required term names its nodes, as a DaemonSet's pod does, no other node is looked at.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr filter_scanner(const subject& who, instruction_set set) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;

  /// A malformed preferred term is an error, whereas a malformed required one just matches nothing.
  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  normalization normalizes() const override { return normalization::by_range; }
  points normalize(points raw, score_range range) const override { return scale_to_max(raw, range); }

  bool is_reusable() const override { return true; }
  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }

private:
  model::node_affinity added_;
};

} // namespace usher::plugins
