#pragma once

#include "usher/plugins/framework/node_points.hpp"

/// The vector loops that combine columns. All spans of a call have one element for each row.
///
/// `marks` say what has become of each row in this attempt: 0 while it is feasible.
namespace usher::actors::combine {

using plugins::instruction_set;
using plugins::points;
using mark_span = std::span<const std::uint8_t>;

/// Gives `mark` to each feasible row whose cell is not 0.
void mark_rejected(instruction_set set, std::span<std::uint8_t> marks, mark_span cells, std::uint8_t mark);

std::size_t count_feasible(instruction_set set, mark_span marks);

/// Over the feasible rows whose score is at least `from`.
plugins::score_range range_of(instruction_set set, mark_span marks, std::span<const points> scores,
                              points from = INT32_MIN);

/// 0 for a feasible row, and for any other a total that cannot win.
void start_totals(instruction_set set, mark_span marks, std::span<std::int64_t> totals);

void add_scores(instruction_set set, mark_span marks, std::span<const points> scores, std::int32_t weight,
                std::span<std::int64_t> totals);

/// The row with the highest total, and among those the lowest `turn`. Turns are distinct.
std::size_t best_row(instruction_set set, std::span<const std::int64_t> totals,
                     std::span<const std::int64_t> turns);

} // namespace usher::actors::combine
