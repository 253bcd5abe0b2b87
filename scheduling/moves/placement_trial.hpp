#pragma once

#include "usher/scheduling/cycle/pod_cycle.hpp"
#include "usher/scheduling/cycle/transaction.hpp"

namespace usher::scheduling {

/// A pod's scheduling cycle on a transaction, in which the caller chooses the node, as a nomination would.
/// The pod preempts nobody. The table must not change before `place`.
class placement_trial {
public:
  /// A member of a gang goes `within` that domain. Without it, the gang has to be able to take it alone.
  placement_trial(const plugins::profiles_ptr& profiles, model::pod_ptr pod, transaction& cluster,
                  const plugins::confinement* within = nullptr);
  placement_trial(const placement_trial&) = delete;
  placement_trial& operator=(const placement_trial&) = delete;

  /// Why no node can take the pod. If there is a reason, nothing else may be called.
  const std::string& refusal() const { return refusal_; }

  plugins::verdict filter(const plugins::node_info& node) const;
  /// The position of the one that the profile scores highest among these, which have all passed.
  std::size_t best_of(std::span<const plugins::node_info* const> nodes) const;
  /// Runs Reserve and Permit, and assumes the pod. If that fails, `refusal` says why.
  bool place(const plugins::node_info& node);

private:
  transaction& cluster_;
  cycle_context context_;
  std::optional<pod_cycle> cycle_;
  std::string refusal_;
};

} // namespace usher::scheduling
