#pragma once

#include "usher/explain/plans/mover.hpp"

namespace usher::explain {

/// Moves other pods off a node, so that one pod can go there.
class room_maker {
public:
  room_maker(working_cluster& cluster, mover& moves)
    : cluster_(cluster), mover_(moves), is_stuck_(cluster.pods().size()) {}

  /// Places a pending pod on the one of `among` that takes the fewest moves, or on any node if that is empty.
  /// The others move by `order`. If it fails, nothing changes.
  bool place(pod_index index, std::span<const node_index> among, const move_order& order);
  /// The same for a pod that is to leave its node by `own`, on one of the few nodes that lack the least.
  bool move(pod_index index, const move_order& own, const move_order& order, std::size_t most_moves);

private:
  struct estimate {
    std::uint32_t version = 0; ///< Of the node.
    std::size_t moves = 0;     ///< SIZE_MAX if none would do.
    double size = 0;
  };

  using pod_list = std::vector<pod_index>;

  std::vector<node_index> cheapest_nodes(pod_index index, std::span<const node_index> among);
  pod_list leavers_of(node_index host, const pod_list& spared) const;
  std::optional<pod_list> cover(pod_index index, node_index host, const pod_list& spared,
                                bool is_thorough) const;
  std::optional<pod_list> with_other_obstacles(pod_index index, node_index host, pod_list leaving,
                                               const pod_list& spared);
  bool fits_without(pod_index index, node_index host, const pod_list& leaving);
  bool clear(pod_index index, node_index host, const move_order& own, const move_order& order,
             std::size_t most_moves);

  working_cluster& cluster_;
  mover& mover_;
  std::vector<bool> is_stuck_; ///< By pod. No other node has taken it.
  std::uint64_t estimated_for_ = 0;
  std::vector<estimate> estimates_; ///< By node, for pods with that hash.
};

} // namespace usher::explain
