#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Requires and prefers that nodes have, or lack, some label keys, whatever the pod.
class node_label final : public filter_plugin, public score_plugin {
public:
  static constexpr std::string_view name = "NodeLabel";

  explicit node_label(const model::field& args);

  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& /*pod*/, const state& /*note*/) const override {
    return signature{};
  }

  /// The share of the preferences that the node meets.
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& /*pod*/, const state& /*note*/) const override {
    return signature{};
  }

  event_set retry_on() const override { return event::node_added | event::node_updated; }
  bool may_help(const rejection& earlier, const change& what) const override {
    return node_came_to_pass(earlier.pod, what);
  }

private:
  struct wishes {
    wishes(const model::field& wanted, const model::field& unwanted);
    std::size_t size() const { return present.size() + absent.size(); }
    std::size_t met_by(const model::node& node) const;

    std::vector<std::string> present;
    std::vector<std::string> absent;
  };

  wishes required_;
  wishes preferred_;
};

} // namespace usher::plugins
