#pragma once

#include "usher/model/logger.hpp"
#include "usher/plugins/framework/plain_loop.hpp"

namespace usher::plugins {

/// Stands for a profile's extenders among its plugins. Its Filter runs last, and only where a `consultation`
/// has given it verdicts. Its Bind runs first.
class extender_spokesman final : public pre_filter_plugin, public filter_plugin, public bind_plugin {
public:
  static constexpr std::string_view name = "Extender";

  /// Its note: the nodes that extenders have rejected, by name.
  using rejections = std::vector<rejected_node>;

  /// Gives the profile these extenders, and one of this class.
  static void join(profile& rules, std::vector<extender> extenders, const model::logger& log);

  extender_spokesman(std::optional<extender> binder, model::logger log)
    : binder_(std::move(binder)), log_(std::move(log)) {}

  pre_filter_result pre_filter(const model::pod& /*pod*/, const node_table& /*cluster*/) const override {
    return {verdict::skip()};
  }
  verdict filter(const subject& who, const node_info& node) const override;
  /// If an ignorable extender fails, the next plugin binds the pod.
  bind_result bind(const placement& where) const override;

  /// Nobody knows what an extender goes by.
  event_set retry_on() const override { return event::any & ~event::pending_pod_added; }

private:
  std::optional<extender> binder_;
  model::logger log_;
};

/// What has to be kept of objects for this extender.
model::extras extras_for(const extender_config& config);

} // namespace usher::plugins
