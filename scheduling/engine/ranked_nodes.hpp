#pragma once

#include "usher/plugins/runtime/outcome.hpp"

namespace usher::scheduling {

/// The best of some set of nodes, in order. Every node of the set that it lacks comes after all that it has.
/// The rows are those of the coordinator's table, whose Nodes must not change.
class ranked_nodes {
public:
  struct entry {
    plugins::row_id row = 0;
    std::int64_t total = 0;
  };

  /// One shard's best nodes, in order.
  struct part {
    std::span<const plugins::candidate> best;
    bool has_more = false;
  };

  ranked_nodes() = default;
  ranked_nodes(std::span<const part> parts, const plugins::node_table& nodes);

  std::span<const entry> known() const { return best_; }
  /// Whether the set has no other node.
  bool is_complete() const { return !floor_; }

  /// Returns whether it had the row.
  bool remove(plugins::row_id row);
  /// For the node that was chosen last, which loses every tie.
  void add(plugins::row_id row, std::int64_t total);
  /// For when their totals may have fallen. From then on it lacks them.
  void forget_all();

private:
  std::vector<entry> best_;
  std::optional<std::int64_t> floor_; ///< No node that it lacks has a higher total.
};

} // namespace usher::scheduling
