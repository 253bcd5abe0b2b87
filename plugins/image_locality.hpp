#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Prefers nodes that already have the pod's images. An image counts by its size times the share of nodes
/// that have it, so that one node with a rare image does not attract every pod.
///
/// Unlike kube-scheduler, which gives each node the share as of that node's last update, this uses the
/// current one. If nodes report different sizes for a name, the largest counts.
class image_locality final : public pre_score_plugin, public score_plugin {
public:
  static constexpr std::string_view name = "ImageLocality";

  explicit image_locality(const features& enabled) : counts_volumes_(enabled.image_volumes_raise_ceiling) {}

  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }

  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  scanner_ptr score_scanner(const subject& who, instruction_set set) const override;
  bool is_reusable() const override { return true; }

private:
  /// The worth at which a node gets the full score.
  std::int64_t ceiling_for(const model::pod& pod) const;

  bool counts_volumes_;
};

} // namespace usher::plugins
