#pragma once

#include "usher/plugins/framework/node_table.hpp"

namespace usher::actors {

/// Which rows hold a node, and whose turn it is in a tie, as arrays for the vector loops.
class row_order final : public plugins::table_index {
public:
  /// The mark of a row that is not judged at all.
  static constexpr std::uint8_t left_out = 255;

  void node_changed(const plugins::node_info& row, const model::node* before) override;
  void row_changed(const plugins::node_info& row) override;

  /// 0 for a row with a node, and otherwise `left_out`.
  const std::vector<std::uint8_t>& first_marks() const { return first_marks_; }

  /// The lower number wins. Nodes that were never chosen come first, by name, and then the others by when.
  std::span<const std::int64_t> turns(std::span<const plugins::node_info> rows);

private:
  std::vector<std::uint8_t> first_marks_;
  std::vector<std::int64_t> turns_;
  std::vector<plugins::row_id> by_name_;
  std::vector<plugins::row_id> came_or_went_;
};

} // namespace usher::actors
