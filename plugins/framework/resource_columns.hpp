#pragma once

#include "usher/plugins/framework/node_table.hpp"

#include <deque>

namespace usher::plugins {

/// Amounts up to this are exact as doubles, even when two are added and multiplied by 100.
inline constexpr std::int64_t max_column_amount = std::int64_t{1} << 45;

/// One resource by row, laid out for vector instructions.
struct resource_column {
  std::string name;
  std::vector<double> allocatable;
  std::vector<double> requested;
  std::vector<double> padded; ///< The same as `requested`, but for cpu and memory.
  std::vector<row_id>
    oversized; ///< Rows with an amount above the maximum: the per-node rule must judge them.
};

class resource_columns final : public table_index {
public:
  /// The column is built when first asked for, and stays where it is. Null for a resource that no node has
  /// ever offered, so that pods cannot make the table grow by inventing names.
  static const resource_column* of(const node_table& nodes, std::string_view name);

  void node_changed(const node_info& row, const model::node* before) override;
  void row_changed(const node_info& row) override;

private:
  std::vector<std::string> offered_{"pods", "cpu", "memory", "ephemeral-storage"};
  std::deque<resource_column> columns_;
};

/// What the pods on a node request of a resource, with cpu and memory padded.
std::int64_t padded_use(const node_info& node, std::string_view name);

} // namespace usher::plugins
