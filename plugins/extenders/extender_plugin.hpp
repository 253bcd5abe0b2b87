#pragma once

#include "usher/model/base/logger.hpp"
#include "usher/plugins/extenders/extender.hpp"
#include "usher/plugins/runtime/plain_loop.hpp"

namespace usher::plugins {

/// Stands for a profile's extenders among its plugins. Its Filter runs last, and only where a
/// `extender_session` has given it verdicts. Its Bind runs first.
class extender_plugin final : public pre_filter_plugin, public filter_plugin, public bind_plugin {
public:
  static constexpr std::string_view name = "Extender";

  /// Its note: the nodes that extenders have rejected, by name.
  using rejections = std::vector<rejected_node>;

  /// Gives the profile one of this class, with these extenders.
  static void join(profile& profile, std::vector<extender> extenders, std::int32_t sample_percentage,
                   const model::logger& log);
  /// Null if the profile has no extender.
  static const extender_plugin* of(const profile& profile);
  static std::span<const extender> extenders_of(const profile& profile);

  extender_plugin(plugin_id id, std::vector<extender> extenders, std::int32_t sample_percentage,
                  model::logger log);

  plugin_id id() const { return id_; }
  /// In the order of their calls.
  std::span<const extender> extenders() const { return extenders_; }
  /// Which share of the nodes an extender is sent at once. 0 goes by their number.
  std::int32_t sample_percentage() const { return sample_percentage_; }

  pre_filter_result pre_filter(const model::pod& /*pod*/, const node_table& /*cluster*/) const override {
    return {verdict::skip()};
  }
  verdict filter(const subject& who, const node_info& node) const override;
  /// If an ignorable extender fails, the next plugin binds the pod.
  bind_result bind(const placement& where) const override;

  /// Nobody knows what an extender goes by.
  event_set retry_on() const override { return event::any & ~event::pending_pod_added; }

private:
  plugin_id id_;
  std::vector<extender> extenders_;
  std::optional<extender> binder_;
  std::int32_t sample_percentage_;
  model::logger log_;
};

/// What has to be kept of objects for this extender.
model::extras extras_for(const extender_config& config);

} // namespace usher::plugins
