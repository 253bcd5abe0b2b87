#pragma once

#include "usher/explain/controllers/revisions.hpp"

#include <deque>

namespace usher::model {

/// Keeps a number of like pods: the work of a ReplicaSet's controller, and the part of a Job's that is the
/// same.
class replica_set {
public:
  /// How many pods of related ReplicaSets each node has.
  using node_counts = std::unordered_map<std::string, std::size_t>;

  /// With no `model` it can only bring back the pods that it has lost. `related` may be null.
  replica_set(pod_control& control, std::optional<pod_template> model, std::span<const pod_id> pods,
              node_counts* related = nullptr);

  std::size_t wanted = 0;
  bool copies_lost_pods = true; ///< False if the template is no longer that of its pods.

  std::size_t size() const { return members_.size(); }
  std::size_t available() const { return available_; }
  /// How many of its pods somebody else has removed.
  std::size_t losses() const { return losses_; }

  /// Passes over a pod that is not its own.
  void notice(pod_id id);
  void sync();

private:
  /// Lower goes first: whether it has a node, whether it is ready, its cost, and its age.
  using deletion_rank = std::tuple<bool, bool, std::int32_t, std::int64_t, pod_id>;
  struct member {
    deletion_rank rank;
    std::string node;
  };

  void add(pod_id id);
  void drop(pod_id id);
  bool create_one();
  void remove(std::size_t count);

  pod_control& control_;
  std::optional<pod_template> model_;
  node_counts* related_;
  std::unordered_map<pod_id, member> members_;
  std::set<deletion_rank> ranks_;
  std::set<std::size_t> indexes_; ///< Those of an Indexed Job that are in use.
  std::size_t next_index_ = 0;
  std::deque<pod_id> lost_;
  std::size_t available_ = 0;
  std::size_t losses_ = 0;
};

/// For a ReplicaSet, a ReplicationController or a Job, and for any workload that only has to replace its
/// pods.
std::unique_ptr<controller> make_replica_controller(pod_control& control, const workload_history& history);

} // namespace usher::model
