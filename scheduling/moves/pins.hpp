#pragma once

#include "usher/plugins/runtime/profile.hpp"

/// What keeps a pod on its node, whatever room there is elsewhere.
namespace usher::scheduling {

struct pin_rules {
  const plugins::profile_set* profiles = nullptr;
  bool moves_jobs = false;
  /// If not, a pod is taken to come back as it is when the table lacks its owner.
  bool needs_owners = false;
};

/// Such as `has no controller`, to follow the pod's name. Empty if it may be moved, once its budget allows.
std::string pin_of(const model::pod& placed, const pin_rules& rules, const plugins::node_table& cluster);

/// Such as `has karpenter.sh/do-not-disrupt=true`. Empty if the node's pods may be moved.
std::string pin_of(const model::node& node);

/// A move has to be a gain, so a node that is unwell or may soon go gets none, whatever the pod tolerates.
bool is_good_target(const model::node& node);

/// Those that the Eviction API asks.
std::vector<const model::object*> budgets_of(const model::pod& pod, const plugins::node_table& cluster);
/// Empty if the pod's budget allows an eviction now.
std::string budget_pin_of(const model::pod& pod, const plugins::node_table& cluster);

/// The workload that is rolling out, such as `Deployment shop/web`, if this owner is a part of one that is.
std::string rollout_of(const model::object& owner, const plugins::node_table& cluster);

} // namespace usher::scheduling
