#pragma once

#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/features.hpp"

namespace usher::plugins {

/// Handles pods without resource claims, for which it only adds its words to a FailedScheduling message. A
/// pod with claims stays pending, and is told why.
class dynamic_resources final : public pre_filter_plugin, public filter_plugin, public post_filter_plugin {
public:
  static constexpr std::string_view name = "DynamicResources";
  static constexpr std::string_view default_args = R"({"filterTimeout": "10s"})";

  dynamic_resources(const model::field& args, const features& enabled);

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  post_filter_result post_filter(const subject& who, std::span<const state> findings) const override;

  event_set retry_on() const override { return 0; }
  std::vector<extension_point> idle_points() const override;
};

} // namespace usher::plugins
