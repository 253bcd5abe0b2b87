#pragma once

#include "usher/explain/simulation/charts.hpp"
#include "usher/model/manifests.hpp"
#include "usher/model/write.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <map>

namespace usher::explain {

/// What a simulation has done for a pod group that had pending members, or has lost some.
struct gang_result {
  std::string name;
  std::size_t minimum = 0;
  std::size_t placed = 0; ///< With the members that were bound before, less those that have been preempted.
  std::size_t pending = 0;
  model::label domain; ///< Of its placed members, if it has a topology key.
};

/// Keeps what it takes of a cluster to tell those afterwards.
class gang_results {
public:
  explicit gang_results(const model::manifests& cluster);

  /// Of the group that the pod names. It is 0 without one.
  std::size_t minimum_for(const model::pod& member) const;

  /// By name, and only for the groups that their profiles treat as gangs.
  std::vector<gang_result> fates(const plugins::profile_set& profiles, std::span<const model::pod_ptr> placed,
                                 std::span<const waiting_pod> pending,
                                 std::span<const model::delete_preempted> preempted) const;

private:
  struct group {
    model::group_terms terms;
    std::size_t bound = 0;
    std::string node; ///< Of one of those.
  };

  std::unordered_map<model::object_key, group> groups_;
  std::map<std::string, model::node_ptr> nodes_; ///< Empty unless a group has a topology key.
};

} // namespace usher::explain
