#pragma once

#include "usher/model/node.hpp"
#include "usher/model/write.hpp"

namespace usher::model {

/// Creates or replaces objects by name, and then deletes some.
struct cluster_edit {
  std::vector<node_ptr> nodes;
  std::vector<pod_ptr> pods;
  std::vector<object_ptr> objects;
  std::vector<std::string> deleted_pods; ///< As `namespace/name`.
  std::vector<object_key> deleted_objects;

  bool empty() const {
    return nodes.empty() && pods.empty() && objects.empty() && deleted_pods.empty() &&
           deleted_objects.empty();
  }
};

/// What a scheduler has written since it was last asked.
struct scheduler_writes {
  std::vector<pod_ptr> bound;   ///< In the order of the decisions.
  std::vector<pod_ptr> pending; ///< Those with a new status. The first time, all that are pending.
  std::vector<delete_preempted> preempted;
  std::vector<object_ptr> objects;
};

/// A scheduler with a copy of the cluster, which starts empty.
class scheduler_link {
public:
  virtual ~scheduler_link() = default;

  /// Makes the edit, and waits until the scheduler has nothing more to do.
  virtual scheduler_writes settle(cluster_edit edit) = 0;
};

} // namespace usher::model
