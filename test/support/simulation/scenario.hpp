#pragma once

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/test/support/simulation/replica.hpp"

namespace usher::test {

/// A cluster in memory, and every change that it has had.
struct recorded_cluster {
  actors::memory_cluster objects;
  replica::history history;
  std::map<std::string, model::pod_ptr> pods; ///< By name. Null for one that is gone.

  void record_changes() {
    while (auto batch = objects.take_changes()) {
      for (auto& update : batch->updates) {
        if (const auto* pod = std::get_if<model::update<model::pod>>(&update))
          pods[pod->latest().name] = pod->after;
        history.push_back(std::move(update));
      }
    }
  }
};

/// What goes on in a simulated cluster, apart from its schedulers, and what has to hold there. Each function
/// may throw a broken_promise.
class scenario {
public:
  using placeholders = std::vector<std::pair<std::string, model::pod_ptr>>; ///< Each with its node.

  virtual ~scenario() = default;

  /// A reload changes from one configuration to the other.
  virtual const plugins::profiles_ptr& profiles(bool second) const = 0;
  /// One turn of users and controllers, while there are faults.
  virtual void churn() = 0;
  /// One turn of the controllers, after that.
  virtual void run_controllers() = 0;
  /// How many of those they get.
  virtual int turns_with_controllers() const { return INT_MAX; }
  /// As the API server would.
  virtual model::write_result apply(const model::write& what) = 0;

  /// Whether both schedulers are to be killed in this turn.
  virtual bool calls_for_outage() { return false; }
  /// For each process that starts.
  virtual void follow(replica& /*process*/) {}
  /// For a leader that has nothing under way.
  virtual void check_at_rest(replica& /*leader*/) {}
  virtual void check_in_the_end(const plugins::node_table& /*truth*/, const placeholders& /*kept*/) {}
};

} // namespace usher::test
