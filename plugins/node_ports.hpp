#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Keeps a pod off any node where a host port that it needs is taken.
class node_ports final : public pre_filter_plugin, public filter_plugin {
public:
  static constexpr std::string_view name = "NodePorts";

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  /// 0.0.0.0 clashes with every address on the same port and protocol.
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override;

  bool is_reusable() const override { return true; }
  event_set retry_on() const override { return event::node_added | event::placed_pod_removed; }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& /*earlier*/, interest_list& into) const override {
    into.insert(into.end(), {{event::node_added}, {event::placed_pod_removed, keys::has_ports}});
  }
};

} // namespace usher::plugins
