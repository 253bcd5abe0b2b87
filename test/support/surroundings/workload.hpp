#pragma once

#include "usher/test/support/surroundings/object_store.hpp"
#include "usher/test/support/surroundings/scene.hpp"

#include <array>

namespace usher::test {

/// What a pod is for. Each pod is confined to a pool of nodes, so its fate is known without a scheduler.
namespace pod_role {
inline constexpr std::string_view pointer = "/metadata/labels/role";
inline constexpr std::string_view plain = "plain";         ///< There is always room for it.
inline constexpr std::string_view crowded = "crowded";     ///< There is never room for all of these.
inline constexpr std::string_view guarded = "guarded";     ///< Its budget allows no disruption.
inline constexpr std::string_view unguarded = "unguarded"; ///< Its equal, on the other node of their pool.
inline constexpr std::string_view preemptor = "preemptor"; ///< It needs the node of one of those two.
inline constexpr std::string_view member = "member";       ///< Of a gang for which there is room.
inline constexpr std::string_view surplus = "surplus";     ///< Of a gang of which only half would fit.
} // namespace pod_role

/// Of a pod.
int cpus_wanted(const revision& pod);
/// By the name of each node. It is negative on one that is overcommitted.
std::map<std::string, int, std::less<>> free_cpus(const object_store& store);

/// The cluster's users. They write straight to the store, whatever ails the servers.
class workload {
public:
  static constexpr std::array namespaces{"default", "shop", "batch"};

  /// There will be room for so many calls of `add_preemptor`.
  workload(scene& shared, object_store& store, int preemptors);

  const revision& add_plain_pod(std::string_view namespace_name);
  void add_preemptor();
  /// Without the API for PodGroups its members are ordinary pods.
  void add_gang(bool fits);
  /// Adds or deletes a crowded pod, or now and then adds a node for those.
  void churn();
  /// Deletes the plain pods and the gangs that fit, so that the cluster stays small.
  void clear_away();

private:
  void add_node(const std::string& name, const std::string& pool, int cpus);
  boost::json::value pod(std::string_view role, std::string_view namespace_name, const std::string& pool,
                         int cpus);
  void add_pair(const std::string& pool);

  scene* scene_;
  object_store* store_;
  int names_ = 0;
  int preemptors_ = 0;
};

} // namespace usher::test
