#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"

namespace usher::actors {

/// Follows what rebalancing rests for: pending pods that could fit, and rollouts.
class rest_causes {
public:
  /// A rollout that has not advanced for so long is stuck or paused, and keeps only its own pods in place.
  static constexpr model::duration longest_pause_of_rollout = std::chrono::minutes{10};

  explicit rest_causes(const clients& peers) : peers_(peers) {}

  /// Each is called once the cache has the update. The first returns whether the last such pod has gone.
  bool observe(const model::update<model::pod>& update);
  void observe(const model::update<model::object>& update);

  /// Such as `while shop/web-1 is pending`. Empty if there is no cause. A pod that `is_replacement` is none.
  std::string cause(const std::function<bool(const model::pod_uid&)>& is_replacement);

private:
  const clients& peers_;
  std::set<model::pod_uid> unrefused_; ///< The pending pods that are not known to fit nowhere.
  /// The owners that have changed while their workload was rolling out, with when.
  std::unordered_map<model::object_key, model::instant> rolling_;
};

} // namespace usher::actors
