#pragma once

#include "usher/test/support/surroundings/replica_seats.hpp"

namespace usher::test {

/// What a fault is allowed to cost, with default settings.
struct fault_terms {
  const char* name;
  /// How long it lasts.
  model::duration shortest;
  model::duration longest;
  /// From its end until every pod is bound or says why not.
  model::duration recovery;
  /// While there is no other fault, a pod for which there is room is bound within this time.
  std::optional<model::duration> latency;
};

const fault_terms& terms_of(fault which);

/// Puts faults into force, with details that the seed decides.
class fault_injector {
public:
  fault_injector(scene& shared, object_store& store, network& route, replica_seats& replicas)
    : scene_(&shared), store_(&store), network_(&route), replicas_(&replicas) {}

  /// It lasts for `span`. What happens to a process comes at some time within that.
  void inject(fault which, model::duration span);

private:
  /// Sets one of the present faults for `span`.
  template <class Member, class Value>
  void set(Member present_faults::*member, Value value, model::duration span);
  void repeat(model::duration period, model::duration span, const std::function<void()>& action);
  void lose_etcd(bool is_noticed, model::duration span);
  void plan_mishap(fault which, model::duration span);
  void restart_servers(bool present_faults::*state, model::duration span);

  scene* scene_;
  object_store* store_;
  network* network_;
  replica_seats* replicas_;
};

} // namespace usher::test
