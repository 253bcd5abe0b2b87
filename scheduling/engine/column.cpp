#include "usher/scheduling/engine/column.hpp"

namespace usher::scheduling {

using plugins::leaf_id;
using plugins::leaf_rows;
using plugins::leaf_values;
using plugins::points;
using plugins::row_mask;

void column::clear(std::size_t leaves) {
  narrow_.assign(leaves, {});
  wide_ = decltype(wide_){};
  summaries_.touch_all();
  outcomes.clear();
  has_errors = false;
}

void column::grow(std::size_t leaves) {
  wide_.empty() ? narrow_.resize(leaves) : wide_.resize(leaves);
}

void column::widen() {
  wide_.reserve(narrow_.size());
  for (const auto& leaf : std::exchange(narrow_, {}))
    std::ranges::copy(leaf, wide_.emplace_back().begin());
}

void column::set(plugins::row_id row, points answer) {
  if (!std::in_range<std::uint8_t>(answer))
    widen();
  if (wide_.empty())
    narrow_[plugins::leaf_of(row)][row % leaf_rows] = answer;
  else
    wide_[plugins::leaf_of(row)][row % leaf_rows] = answer;
  summaries_.touch(row);
}

void column::set(leaf_id leaf, row_mask rows, const leaf_values& answers) {
  const auto range = plugins::extent_over(rows, [&](std::uint32_t i) { return answers[i]; });
  if (range.lowest < 0 || range.highest > UINT8_MAX)
    widen();
  if (wide_.empty())
    std::ranges::copy(answers, narrow_[leaf].begin());
  else
    wide_[leaf] = answers;
  summaries_.touch(leaf * leaf_rows);
}

void column::summarise(const plugins::row_set& rows) {
  summaries_.refresh(rows.leaves(), [&](leaf_id leaf) -> plugins::score_range {
    const auto mask = rows.mask(leaf);
    if (mask == 0 || !wide_.empty())
      return plugins::extent_over(mask, [&](std::uint32_t i) { return wide_[leaf][i]; });
    const auto range =
      plugins::extent_over(mask, [&cells = narrow_[leaf]](std::uint32_t i) { return cells[i]; });
    return {range.lowest, range.highest};
  });
}

void column::read(leaf_id leaf, row_mask /*wanted*/, leaf_values& answers) const {
  if (!wide_.empty()) {
    answers = wide_[leaf];
    return;
  }
  const auto cells = narrow_[leaf]; // A copy cannot overlap the answers, so the loop is vectorised.
  std::ranges::copy(cells, answers.begin());
}

std::size_t column::bytes() const {
  constexpr std::size_t summary_bytes = 16;
  constexpr std::size_t outcome_bytes = 160; // With a usual reason.
  return narrow_.capacity() * (leaf_rows + summary_bytes) +
         wide_.capacity() * (sizeof(leaf_values) + summary_bytes) + outcomes.size() * outcome_bytes;
}

} // namespace usher::scheduling
