#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/framework/scanner.hpp"

#include <deque>
#include <functional>
#include <map>
#include <set>

namespace usher::plugins {

/// Amounts up to this are exact as doubles, even when two are added and multiplied by 100.
inline constexpr std::int64_t max_column_amount = std::int64_t{1} << 45;

/// One resource by row, laid out for vector instructions.
struct resource_column {
  struct leaf {
    std::array<double, leaf_rows> allocatable{};
    std::array<double, leaf_rows> requested{};
    std::array<double, leaf_rows> padded{}; ///< The same as `requested`, but for cpu and memory.
  };

  struct summary {
    extent<double> allocatable, requested, padded, free;

    void cover(const summary& other) {
      allocatable.cover(other.allocatable);
      requested.cover(other.requested);
      padded.cover(other.padded);
      free.cover(other.free);
    }
    bool operator==(const summary&) const = default;
  };

  std::string name;
  std::vector<leaf> leaves;
  block_summaries<summary> summaries;
  std::set<row_id> oversized; ///< Rows with an amount above the maximum.
};

class resource_columns final : public table_index {
public:
  /// The column is built when first asked for, and is good until the table changes. Null for a resource that
  /// no node offers, so that neither pods nor nodes can make the table grow by inventing names.
  static const resource_column* of(const node_table& nodes, std::string_view name);

  void node_changed(const node_info& row, const model::node* before) override;
  void row_changed(const node_info& row) override;

private:
  resource_column* find_or_build(const node_table& nodes, std::string_view name);

  /// By how many nodes. These four count as offered without any.
  std::map<std::string, std::size_t, std::less<>> offered_{
    {"pods", 1}, {"cpu", 1}, {"memory", 1}, {"ephemeral-storage", 1}};
  std::deque<resource_column> columns_;
};

/// Makes a scanner of resource columns exact: their `oversized` rows get the answer of `rule` instead.
scanner_ptr except_for(std::set<row_id> oversized, scanner_ptr others, std::function<points(row_id)> rule);

/// What the pods on a node request of a resource, with cpu and memory padded.
std::int64_t padded_use(const node_info& node, std::string_view name);

} // namespace usher::plugins
