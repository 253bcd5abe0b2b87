#pragma once

#include "usher/plugins/preemption/victims.hpp"

#include <list>
#include <set>

namespace usher::plugins {

/// Remembers eviction options by node for the last kinds of preemptor, so that the next one of a kind
/// searches only the nodes that have changed.
class option_memory final : public table_index {
public:
  /// By row. Null where the option is not known.
  using column = std::vector<std::unique_ptr<const eviction_option>>;

  column& column_for(const signature& preemptors);
  void remember(column& options, row_id row, eviction_option option);

  const preemption_cost& least_cost_on(row_id row) const { return least_costs_[row]; }

  void row_changed(const node_info& row) override;
  void object_changed(const object_change& what) override;

private:
  void forget(row_id row);

  std::list<std::pair<std::string, column>> columns_; ///< The most recently used is first.
  std::vector<preemption_cost> least_costs_;
  std::unordered_map<const model::object*, std::set<row_id>> rows_by_budget_;
};

} // namespace usher::plugins
