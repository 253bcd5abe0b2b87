#pragma once

#include "usher/actors/settings.hpp"
#include "usher/actors/shard/column_cache.hpp"

#include <deque>

namespace usher::actors {

/// A shard's nodes, its remembered columns, and the arrays that each attempt reuses.
struct workbench {
  explicit workbench(const engine_settings& tuning) : settings(tuning), cache(tuning.cache_bytes) {}

  engine_settings settings;
  plugins::node_table nodes;
  column_cache cache;

  /// By row: 0 while it is feasible, or one more than the stage that rejected it, or `row_order::left_out`.
  std::vector<std::uint8_t> marks;
  std::size_t open_rows = 0; ///< How many were feasible when the pass began.
  std::vector<std::int64_t> totals;
  std::vector<plugins::points> normalized;
  std::deque<column> scratch; ///< For the rules whose answers are not remembered.
  std::size_t scratch_in_use = 0;

  /// A column that is right for at least every feasible row.
  ///
  /// `Rule` has `identity()`, `cell_bytes`, `resize(column)`, `judge(column, node)` and `scan(column)`.
  /// `signature` is null if the answers cannot be remembered.
  template <class Rule>
  column& column_for(const Rule& rule, const plugins::signature* signature);
};

template <class Rule>
column& workbench::column_for(const Rule& rule, const plugins::signature* signature) {
  // About how many rows a scan covers in the time that the per-node rule takes for one.
  constexpr std::size_t scan_advantage = 32;
  const auto rows = nodes.rows();
  auto* remembered = signature != nullptr
                       ? cache.find(rule.identity(), signature->bytes, rows.size() * Rule::cell_bytes)
                       : nullptr;
  if (remembered == nullptr && scratch_in_use == scratch.size())
    scratch.emplace_back();
  auto& target = remembered != nullptr ? *remembered : scratch[scratch_in_use++];
  rule.resize(target);

  const auto missed =
    remembered != nullptr ? nodes.index<change_log>().catch_up(target, signature->reads_pods) : std::nullopt;
  if (!missed) {
    target.outcomes.clear();
    target.has_errors = false;
  }
  const auto to_judge = missed ? missed->size() : remembered != nullptr ? rows.size() : open_rows;
  if (settings.scans && to_judge * scan_advantage > rows.size() && rule.scan(target))
    return target;

  if (missed) {
    for (const auto row : *missed)
      if (rows[row].node)
        rule.judge(target, rows[row]);
  } else {
    for (std::size_t row = 0; row < rows.size(); ++row)
      if (remembered != nullptr ? rows[row].node != nullptr : marks[row] == 0)
        rule.judge(target, rows[row]);
  }
  return target;
}

} // namespace usher::actors
