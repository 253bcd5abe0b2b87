#pragma once

#include "usher/explain/state/object_store.hpp"

namespace usher::model {

using pod_id = std::size_t;

/// The attach-detach controller's part. A ReadWriteOnce volume is attached to one node at a time, so a pod on
/// another node cannot start until the volume's users have gone.
class volume_attacher {
public:
  /// For a pod that runs already, whatever other nodes have.
  void add_running(pod_id id, const pod& running, const object_store& objects);
  /// For a pod that has a node. Returns whether it has got all its volumes. If not, it waits for them.
  bool attach(pod_id id, const pod& bound, const object_store& objects);
  /// Forgets a pod. Returns those that have waited, and now have all their volumes.
  std::vector<pod_id> detach(pod_id id);
  /// The claim that a pod waits for, or empty.
  std::string_view awaited_claim(pod_id id) const;

private:
  struct volume {
    std::map<std::string, std::size_t> users_by_node;
    std::set<pod_id> waiting;
  };

  struct mount {
    std::string claim;
    volume* of = nullptr;
  };

  struct user {
    std::string node;
    std::vector<mount> mounts;
    const mount* awaited = nullptr;
  };

  /// Null if none of the pod's volumes is limited to one node.
  user* add_user(pod_id id, const pod& bound, const object_store& objects);
  static bool try_to_attach(pod_id id, user& own);
  static void count_in(const user& own);

  std::unordered_map<std::string, volume> volumes_;
  std::unordered_map<pod_id, user> users_;
};

} // namespace usher::model
