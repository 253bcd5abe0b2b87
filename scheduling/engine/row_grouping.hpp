#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::scheduling {

/// The rows in use, in an order that makes like nodes neighbours, and so the bounds of blocks narrow: by
/// zone, by taints and size, then by how full they are, and last by turn.
std::vector<plugins::row_id> grouped_rows(const plugins::node_table& nodes);

/// Says when grouping the rows again is worth what it costs, which is a pass over every node and pod.
class regrouping_schedule {
public:
  void note(const plugins::change& what);
  /// For a pod that has no remembered columns, since only its bounds depend on how full the neighbours are.
  void note_leaves_read(std::size_t leaves) { leaves_read_ += leaves; }

  /// It is due once a fair share of the nodes is new, or once searches have cost several times as much.
  bool is_due(std::size_t nodes) const;
  std::size_t pods() const { return pods_; }
  void restart() { churn_ = leaves_read_ = 0; }

private:
  std::size_t pods_ = 0;
  std::size_t churn_ = 0;
  std::size_t leaves_read_ = 0;
};

} // namespace usher::scheduling
