#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod that names a node off every other node.
class node_name final : public filter_plugin {
public:
  static constexpr std::string_view name = "NodeName";

  verdict filter(const subject& who, const node_info& node) const override {
    return who.pod.node_name.empty() || who.pod.node_name == node.node->name
             ? verdict{}
             : verdict::unresolvable("node(s) didn't match the requested node name");
  }

  std::optional<signature> filter_signature(const model::pod& pod, const state& /*note*/) const override {
    return signature::of(pod.node_name);
  }

  bool is_reusable() const override { return true; }
  event_set retry_on() const override { return event::node_added; }

  std::vector<extension_point> idle_points() const override { return {extension_point::pre_filter}; }
};

} // namespace usher::plugins
