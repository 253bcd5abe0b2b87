#pragma once

#include "usher/explain/cluster/control_plane.hpp"
#include "usher/explain/simulation/scenario.hpp"

namespace usher::explain {

/// Plays a scenario on a cluster. The new nodes are there from the start. If there is a change, the cluster
/// first comes to rest without it. Then the drained nodes are cordoned, the manifests are applied, and once
/// those have come to rest the evictions begin.
class what_if {
public:
  what_if(model::cluster_input input, scenario supposed, model::scheduler_link& scheduler);

  /// `before_change` is called at the point that the change is compared with. Throws an input_error.
  void play(const std::function<void()>& before_change = [] {});

  /// Manifests, a drain or autoscalers at their maximum. Without one, the cluster itself is judged.
  bool has_change() const { return has_change_; }
  model::control_plane& plane() { return plane_; }

  /// What has been done, a sentence each.
  const std::vector<std::string>& story() const { return story_; }
  /// The autoscalers' annotations that a drain has not heeded.
  const std::vector<std::string>& notes() const { return notes_; }
  /// What a real cluster would do otherwise.
  std::vector<std::string> caveats();

  /// As they were before the change.
  const std::map<std::string, model::disruption_budgets::shortfall>& shortfalls_before() const {
    return shortfalls_;
  }
  const std::map<std::string, std::string>& exceeded_before() const { return exceeded_; }

private:
  void cordon();
  void drain();
  void note_pins();
  void reschedule();

  scenario supposed_;
  bool has_change_;
  model::control_plane plane_;
  std::vector<std::string> story_, notes_;
  std::vector<model::pod_ptr> unowned_; ///< The evicted pods that have no controller.
  std::size_t victims_before_ = 0;
  std::map<std::string, model::disruption_budgets::shortfall> shortfalls_;
  std::map<std::string, std::string> exceeded_;
};

} // namespace usher::explain
