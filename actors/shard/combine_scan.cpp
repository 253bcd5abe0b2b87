#include "usher/actors/shard/combine.hpp"

#include <algorithm>

// Each loop loads its values before it chooses between them: a load under a condition is not vectorised.
namespace usher::actors::combine {

using plugins::vectorised;

void mark_rejected(instruction_set set, std::span<std::uint8_t> marks, mark_span cells, std::uint8_t mark) {
  vectorised(set, [marks, cells, mark] {
    for (std::size_t i = 0; i < marks.size(); ++i) {
      const std::uint8_t fresh = cells[i] != 0 ? mark : 0;
      marks[i] = marks[i] != 0 ? marks[i] : fresh;
    }
  });
}

std::size_t count_feasible(instruction_set set, mark_span marks) {
  return vectorised(set, [marks] {
    std::uint32_t count = 0;
    for (const auto mark : marks)
      count += mark == 0 ? 1 : 0;
    return count;
  });
}

plugins::score_range range_of(instruction_set set, mark_span marks, std::span<const points> scores,
                              points from) {
  return vectorised(set, [marks, scores, from] {
    points lowest = INT32_MAX;
    points highest = INT32_MIN;
    for (std::size_t i = 0; i < marks.size(); ++i) {
      const points keep = -static_cast<points>(marks[i] == 0) & -static_cast<points>(scores[i] >= from);
      lowest = std::min(lowest, (scores[i] & keep) | (INT32_MAX & ~keep));
      highest = std::max(highest, (scores[i] & keep) | (INT32_MIN & ~keep));
    }
    return plugins::score_range{lowest, highest};
  });
}

void start_totals(instruction_set set, mark_span marks, std::span<std::int64_t> totals) {
  vectorised(set, [marks, totals] {
    for (std::size_t i = 0; i < marks.size(); ++i)
      totals[i] = marks[i] == 0 ? 0 : INT64_MIN;
  });
}

void add_scores(instruction_set set, mark_span marks, std::span<const points> scores, std::int32_t weight,
                std::span<std::int64_t> totals) {
  vectorised(set, [marks, scores, weight, totals] {
    for (std::size_t i = 0; i < marks.size(); ++i)
      totals[i] += std::int64_t{weight} * (scores[i] & -static_cast<points>(marks[i] == 0));
  });
}

std::size_t best_row(instruction_set set, std::span<const std::int64_t> totals,
                     std::span<const std::int64_t> turns) {
  return vectorised(set, [totals, turns] {
    std::int64_t highest = INT64_MIN;
    for (const auto total : totals)
      highest = std::max(highest, total);
    std::int64_t first = INT64_MAX;
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const auto keep = -static_cast<std::int64_t>(totals[i] == highest);
      first = std::min(first, (turns[i] & keep) | (INT64_MAX & ~keep));
    }
    return static_cast<std::size_t>(std::ranges::find(turns, first) - turns.begin());
  });
}

} // namespace usher::actors::combine
