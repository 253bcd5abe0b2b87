#pragma once

#include "usher/plugins/runtime/prepare_attempt.hpp"

namespace usher::plugins {

/// Has a profile treat the PodGroups of one API as gangs, if it is enabled at Permit. No pod waits there, as
/// a `gang_cycle` decides all members before any holds room. What is left for the plugin is to keep a member
/// in its domain, and to say what wakes one.
class gang_plugin : public pre_filter_plugin, public filter_plugin {
public:
  /// What it knew of a member that it turned away.
  struct note {
    model::label domain;     ///< If it has a key, only its nodes would do.
    bool lacks_room = false; ///< The gang did not fit.
    /// Its members are alike, and resources have kept none of them off any node. So if another pod's going
    /// helps, the plugin that has rejected a member says so.
    bool has_resources = false;
    std::vector<label_path> paths; ///< See `domain`.
  };

  /// The profile's plugin for the PodGroups of this kind, if it has one that is enabled at Permit.
  static std::optional<enabled<gang_plugin>> of(const profile& profile, model::resource kind);

  virtual model::resource kind() const = 0;
  /// Whether a group's own priority and disruption mode count when a gang preempts.
  virtual bool preempts_by_group() const { return false; }

  /// Refuses a pod of Kubernetes 1.35's Workload API, and skips any other. See `confine`.
  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool is_reusable() const override { return true; }
  bool filter_needs_note() const override { return true; }
  bool needs_rare_spec() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  event_set retry_on() const override {
    return event::any_node | event::placed_pod_updated | event::placed_pod_removed | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

  std::vector<extension_point> idle_points() const override {
    using enum extension_point;
    return {pre_enqueue, post_filter, reserve, permit, post_bind};
  }
  std::vector<extension_point> points_implied_by(extension_point point) const override {
    return point == extension_point::permit ? std::vector{extension_point::filter}
                                            : std::vector<extension_point>{};
  }
};

/// The topology domain that a member of a gang has to stay in. By default the pod may go anywhere.
struct confinement {
  plugin_id plugin = 0;          ///< The profile's gang_plugin, whose Filter checks it.
  model::label domain;           ///< The label of the domain's nodes. It has no key if there is no domain.
  std::vector<label_path> paths; ///< See `domain`.

  static confinement to(plugin_id plugin, const plugins::domain& where) {
    return {plugin, where.label, where.paths};
  }
};

/// Such as `block=a,rack=r1`. It leaves the paths out unless there is just one.
std::string domain_text(const model::label& domain, std::span<const label_path> paths);

/// Adds that filter to an attempt that has just been prepared.
void confine(attempt& attempt, const profile& profile, const confinement& within);

} // namespace usher::plugins
