#pragma once

#include "usher/actors/coordinator/moves/rebalancer.hpp"
#include "usher/actors/coordinator/overfill_tracker.hpp"
#include "usher/actors/coordinator/pod_group_manager.hpp"
#include "usher/messages/cluster.hpp"

namespace usher::actors {

/// What the coordinator does about each change to the cluster and each piece of news from the binder, as
/// kube-scheduler's `eventhandlers.go` does. Neither may come while a cycle freezes the cache.
class event_handlers {
public:
  event_handlers(clients& peers, pod_group_cache& groups, preemption_tracker& preemption,
                 failure_handler& failures, pod_group_manager& gangs, gang_upkeep& upkeep,
                 overfill_tracker& overfills, const std::unique_ptr<rebalancer>& moves, model::logger log)
    : peers_(peers), groups_(groups), preemption_(preemption), failures_(failures), gangs_(gangs),
      upkeep_(upkeep), overfills_(overfills), rebalancer_(moves), log_(std::move(log)) {}

  void handle(const messages::cluster_changes& batch);
  void handle(messages::binder_news news);
  /// Takes on the pending pods that have gained a profile, and drops those that have lost theirs. The caller
  /// publishes the changes.
  void adopt(const plugins::profiles_ptr& profiles);

private:
  template <class Object>
  void check_and_apply(const model::update<Object>& update);
  void on_update(const model::update<model::node>& update);
  void on_update(const model::update<model::pod>& update);
  void on_update(const model::update<model::object>& update);
  bool still_fits(const binding_tracker::record& binding, const plugins::node_info& node,
                  const plugins::placed_pod& own) const;

  void on_binding_update(const messages::binding_update& update);
  void on_bound(const binding_tracker::record& ended);
  plugins::failure failure_of(const binding_tracker::record& ended, messages::binding_update update);
  void on_binding_failed(const binding_tracker::record& ended, const messages::binding_update& update);

  clients& peers_;
  pod_group_cache& groups_;
  preemption_tracker& preemption_;
  failure_handler& failures_;
  pod_group_manager& gangs_;
  gang_upkeep& upkeep_;
  overfill_tracker& overfills_;
  const std::unique_ptr<rebalancer>& rebalancer_;
  model::logger log_;
};

} // namespace usher::actors
