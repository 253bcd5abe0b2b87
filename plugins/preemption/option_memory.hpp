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

  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override { pod_added(row, placed); }
  void row_changed(const node_info& row) override;
  void object_changed(const object_change& what) override;

private:
  void forget(row_id row);
  void forget_rows_of(const model::object_key& group);

  std::list<std::pair<std::string, column>> columns_; ///< The most recently used is first.
  std::vector<std::optional<victim_bounds>> bounds_;  ///< By row.
  std::unordered_map<const model::object*, std::set<row_id>> rows_by_budget_;
  std::unordered_map<model::object_key, std::set<row_id>> rows_by_group_;
};

} // namespace usher::plugins
