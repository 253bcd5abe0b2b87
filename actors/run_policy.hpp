#pragma once

namespace usher::actors {

/// All the ways in which a simulation runs differently from a live scheduler. The defaults are the live ones.
struct run_policy {
  /// If false the actors' clocks stand still: no back-off ends, and nothing times out or is rationed.
  bool has_timers = true;
  /// If false a pod's evictions, its plugins' tasks and its writes to volumes and claims all end before the
  /// next pod is tried, as do those bindings of a gang that could bear on it. Likewise the first pod waits
  /// for the workers.
  bool overlaps_pods = true;
  /// If false the cluster removes a victim as soon as it is deleted, even one that was terminating already.
  bool victims_take_time = true;
  /// If false every pod is bound by the usual Binding, whatever request or task its Bind plugin has.
  bool uses_custom_binds = true;
  /// If false nothing is kept of why a node has won, and no runner-up is looked for.
  bool keeps_decisions = true;
  /// If false a pod that comes with a node is not taken for another scheduler's, whatever it does to that
  /// node.
  bool tracks_overfills = true;

  /// If false no Event is written, nor even worded.
  bool writes_events = true;

  /// If false no PodGroup gets a status.
  bool writes_group_statuses = true;

  /// With this, a result does not depend on the speed of the machine.
  static constexpr run_policy simulation() {
    return {false, false, false, false, false, false, false, false};
  }
};

} // namespace usher::actors
