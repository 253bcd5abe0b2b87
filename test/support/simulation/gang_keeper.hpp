#pragma once

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/test/support/dice.hpp"

#include <map>
#include <set>

namespace usher::test {

/// Plays the job controllers of a simulation, and checks that their gangs get all or nothing. With some seeds
/// the gangs are Volcano's, in two queues of which one has a capability.
class gang_keeper {
public:
  using pods_by_name = std::map<std::string, model::pod_ptr>; ///< Null for one that is gone.

  using placeholders = std::vector<std::pair<std::string, model::pod_ptr>>; ///< Each with its node.

  /// With `understates`, the scheduler is told that one member is enough.
  gang_keeper(actors::memory_cluster& cluster, std::uint32_t seed, bool understates);

  /// Begins or ends a gang, or creates or deletes one member. `plain` is a pod for that to be like.
  void churn(model::pod plain);
  void note_bound(const model::pod& pod, const pods_by_name& pods);

  /// `under_way` has the uids of all bindings that the scheduler has begun, with this pod's, and not ended.
  void check_start(const model::pod& pod, const std::set<model::pod_uid>& under_way) const;
  /// Returns how many gangs are whole. If `only_cpu_matters`, it also checks that no other could be beside
  /// the room that is `kept`.
  std::size_t check_in_the_end(const pods_by_name& pods, std::span<const model::node_ptr> nodes,
                               const placeholders& kept, bool only_cpu_matters) const;

private:
  struct gang {
    model::group_terms terms;
    std::int64_t cpu = 0;
    std::int32_t priority = 0;
    int size = 0;
    int made = 0;
    std::set<model::pod_uid> members;
    std::set<model::pod_uid> ever_bound;
  };

  void begin(std::string& name);
  void check_waiting(const std::string& name, const pods_by_name& pods,
                     std::span<const model::node_ptr> nodes, const placeholders& kept) const;
  model::object_key key_of(const std::string& name) const;
  /// The CPU of the bound pods in the queue that has a capability.
  std::int64_t used_under_ceiling(const pods_by_name& pods) const;

  actors::memory_cluster* cluster_;
  dice roll_;
  bool understates_;
  bool has_queues_;
  std::map<std::string, gang> gangs_; ///< All that there have been.
  std::array<std::string, 3> current_;
};

} // namespace usher::test
