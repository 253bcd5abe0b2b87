#pragma once

#include "usher/plugins/preemption/victims.hpp"

#include <list>
#include <set>

namespace usher::plugins {

/// Remembers eviction options by node for the last kinds of preemptor, so that the next one of a kind
/// searches only the nodes that have changed.
class option_memory final : public table_index {
public:
  /// What is known of one node, for one kind of preemptor.
  struct entry {
    std::unique_ptr<const eviction_option> option; ///< Null until the node has been searched.
    std::uint8_t fewest_victims = 0;               ///< A lower bound, or 0 until there is one.
  };
  using column = std::vector<entry>; ///< By row.

  column& column_for(const signature& preemptors);
  void remember(column& options, row_id row, eviction_option option);

  const victim_bounds& bounds_on(const node_info& node) {
    auto& known = bounds_[node.row];
    return known ? *known : known.emplace(node);
  }

  /// As `count_within_budgets`, which is the same for all kinds of preemptor of one priority.
  std::size_t within_budgets(const node_table& nodes, const node_info& node, std::int32_t priority);

  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override { pod_added(row, placed); }
  void row_changed(const node_info& row) override;
  void object_changed(const object_change& what) override;

private:
  void forget(row_id row);
  void forget_rows_of(const model::object_key& group);

  std::list<std::pair<std::string, column>> columns_; ///< The most recently used is first.
  std::vector<std::optional<victim_bounds>> bounds_;  ///< By row.
  /// By row: the last priority that was asked about, and the answer.
  std::unordered_map<row_id, std::pair<std::int32_t, std::size_t>> within_budgets_;
  std::unordered_map<const model::object*, std::set<row_id>> rows_by_budget_;
  std::unordered_map<model::object_key, std::set<row_id>> rows_by_group_;
};

} // namespace usher::plugins
