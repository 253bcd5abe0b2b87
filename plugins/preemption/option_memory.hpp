#pragma once

#include "usher/plugins/preemption/victims.hpp"

#include <list>

namespace usher::plugins {

/// Remembers the eviction option of each node for the last few kinds of preemptor, so that the next one of a
/// kind searches only the nodes that have changed.
class option_memory final : public table_index {
public:
  /// By row. Null where the option is not known.
  using column = std::vector<std::unique_ptr<const eviction_option>>;

  column& column_for(const signature& preemptors);

  bool has_pod_below(row_id row, std::int32_t priority) const { return lowest_priorities_[row] < priority; }

  void row_changed(const node_info& row) override;
  void object_changed(const object_change& what) override;

private:
  std::list<std::pair<std::string, column>> columns_; ///< The most recently used is first.
  std::vector<std::int32_t> lowest_priorities_;
};

} // namespace usher::plugins
