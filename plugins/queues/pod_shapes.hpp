#pragma once

#include "usher/plugins/queues/job_member.hpp"
#include "usher/plugins/queues/usable_room.hpp"

namespace usher::plugins {

/// The shapes of the pods in queues, and whether some node could ever take each: by its size, its taints and
/// the pod's node selector and affinity. A pod that none could must not raise its queue's share.
class pod_shapes {
public:
  pod_shapes(usable_room& room, resource_numbers& numbers) : room_(room), numbers_(numbers) {}

  /// It lasts until each `add` has had its `remove`.
  pod_shape& add(const model::pod_ptr& pod);
  void remove(pod_shape& shape);

  /// The room has to be refreshed.
  bool fits_somewhere(pod_shape& shape, const node_table& cluster);
  /// After the room's `refresh`. Returns whether that answer may have changed for some shape.
  bool review(const usable_room::news& changed, const node_table& cluster);

private:
  bool fits_on(const pod_shape& shape, const node_info& row) const;

  usable_room& room_;
  resource_numbers& numbers_;
  std::unordered_map<std::uint64_t, pod_shape> shapes_; ///< By hash.
  pod_shape* last_added_ = nullptr;
  row_id last_fit_ = 0; ///< A search begins here, as the next shape is mostly for the same pool.
};

} // namespace usher::plugins
