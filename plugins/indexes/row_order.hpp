#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::plugins {

/// Whose turn it is in a tie. The lower number wins, and no two nodes have the same. Those that were never
/// chosen come first, by name, and then the others by when.
class row_order final : public table_index {
public:
  using turn = std::int64_t;

  /// It holds until the table changes.
  static const row_order& of(const node_table& nodes);

  turn turn_of(row_id row) const { return turns_[row]; }
  const turn* turns_in(leaf_id leaf) const { return &turns_[leaf * leaf_rows]; }
  turn first_in(block rows) const { return summaries_[rows].first; }

  void node_changed(const node_info& row, const model::node* before) override;
  void row_changed(const node_info& row) override;

private:
  struct summary {
    turn first = INT64_MAX;

    void cover(summary other) { first = std::min(first, other.first); }
    bool operator==(const summary&) const = default;
  };

  void renumber_later(row_id row);
  void number_by_name(std::span<const node_info> rows);

  std::vector<turn> turns_; ///< For whole leaves. A row without a node comes last.
  block_summaries<summary> summaries_;
  std::vector<row_id> by_name_;
  std::vector<row_id> came_or_went_;
};

} // namespace usher::plugins
