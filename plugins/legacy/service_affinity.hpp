#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/legacy/peer_score.hpp"

namespace usher::plugins {

/// Keeps the pods of a Service on nodes that agree in `affinityLabels`, and spreads them over the values of
/// `antiAffinityLabelsPreference`.
class service_affinity final : public pre_filter_plugin, public filter_plugin, public peer_score {
public:
  static constexpr std::string_view name = "ServiceAffinity";
  static model::kind_list kinds() { return {model::declare(model::resource::services)}; }

  explicit service_affinity(const model::field& args);

  /// A label's value comes from the pod's nodeSelector. Failing that, if a Service selects the pod, it comes
  /// from the first node, by name, that has a pod with all of this one's labels. Failing that it is free.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& /*pod*/, const state& note) const override {
    return signature::of(note);
  }

  /// The peers are those of the pod's first Service, by name.
  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  points points_for(const findings& all, std::int32_t on_node,
                    std::span<const std::int32_t> around) const override;

  event_set retry_on() const override {
    return event::any_node | event::any_placed_pod | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;

private:
  std::vector<std::string> required_; ///< Sorted.
};

} // namespace usher::plugins
