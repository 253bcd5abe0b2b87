#pragma once

#include "usher/plugins/devices/claim_plan.hpp"
#include "usher/plugins/devices/device_obstacles.hpp"
#include "usher/plugins/framework/binding_points.hpp"
#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/queue_points.hpp"

namespace usher::plugins {

/// Gives a pod's ResourceClaims their devices. A node passes if it can use the claims that are allocated, and
/// has devices for all the others together. Those are held from Reserve on, and written at PreBind with the
/// pod as a consumer. As in kube-scheduler, evicting pods cures nothing here, unless the pod is of a gang or
/// a queue, or `preemptForDevices` is set.
///
/// A claim that is held for another pod counts as allocated, so pods that share one need not wait for each
/// other. The search is in allocator.hpp, and the claim that a pod may get for its extended resources in
/// extended_resources.hpp.
class dynamic_resources final : public pre_enqueue_plugin,
                                public pre_filter_plugin,
                                public filter_plugin,
                                public post_filter_plugin,
                                public pre_score_plugin,
                                public score_plugin,
                                public reserve_plugin,
                                public pre_bind_plugin {
public:
  static constexpr std::string_view name = "DynamicResources";
  static constexpr std::string_view default_args = R"({"filterTimeout": "10s"})";
  static model::kind_list kinds(const features& enabled) {
    using enum model::resource;
    return with_taint_rules({model::declare(device_classes), model::declare(resource_slices),
                             model::declare(resource_claims, {.in_queue = true})},
                            enabled);
  }

  dynamic_resources(const model::field& args, const features& enabled);

  /// Holds a pod back until all of its claims exist.
  verdict pre_enqueue(const model::pod& pod, const object_table& objects) const override;

  pre_filter_result pre_filter(const model::pod& pod, const node_table& cluster) const override;
  bool filter_needs_note() const override { return true; }
  verdict filter(const subject& who, const node_info& node) const override;
  std::optional<signature> filter_signature(const model::pod& pod, const state& note) const override;
  state choose(const subject& who, const node_info& node) const override;
  obstacles describe_rejection(const subject& who, const node_info& node,
                               const verdict& answer) const override {
    return describe_devices(who, node, answer);
  }

  /// Deallocates one claim that has kept the pod off a node, and that no other pod uses. Failing that, it
  /// deletes the claims that earlier attempts have made for the pod's extended resources.
  post_filter_result post_filter(const subject& who, std::span<const state> findings) const override;
  bool always_searches(const state& note) const override;
  state search(const profile& profile, const attempt& attempt, const node_table& nodes,
               std::span<const node_info* const> resolvable) const override;

  /// From 1.35 on, prefers the nodes that can meet earlier entries of `firstAvailable`.
  pre_score_result pre_score(const model::pod& pod, const node_table& cluster) const override;
  bool score_needs_note() const override { return true; }
  points score(const subject& who, const node_info& node) const override;
  std::optional<signature> score_signature(const model::pod& pod, const state& note) const override;
  normalization normalizes() const override { return normalization::by_range; }
  points normalize(points raw, score_range range) const override { return scale_to_max(raw, range); }

  reserve_result reserve(const placement& where, const node_table& cluster) const override;
  /// The binder has taken the pod off its claims by now. An allocation that was written stays, but the claim
  /// for extended resources is deleted.
  effects unreserve(const placement& where) const override;
  bool has_work(const placement& where) const override { return !where.holds.empty(); }
  /// Waits for the binding conditions of the devices, if they have any.
  step pre_bind(const placement& where) const override;
  review_result review(const placement& where, const node_table& cluster) const override;

  event_set retry_on() const override {
    return event::node_added | event::node_updated | event::placed_pod_removed | event::object_changed;
  }
  bool may_help(const rejection& earlier, const change& what) const override;
  void list_interests(const rejection& earlier, interest_list& into) const override;

private:
  claim_plan blank_plan() const;
  verdict judge_devices(const subject& who, const node_info& node) const;
  /// Whether the pod has to leave all devices of the node to a nominee or a placeholder.
  bool are_devices_promised(const subject& who, const node_info& node) const;

  device_features enabled_;
  model::duration timeout_;
  model::duration binding_limit_;
  bool lone_pods_preempt_;
};

} // namespace usher::plugins
