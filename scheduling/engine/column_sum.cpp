#include "usher/scheduling/engine/column_sum.hpp"

namespace usher::scheduling {

using plugins::leaf_bytes;
using plugins::leaf_rows;
using plugins::score_range;

bool column_sum::try_to_add(const column& scores, std::int32_t weight, plugins::block root) {
  const auto highest = highest_ + std::int64_t{weight} * scores.bounds(root).highest;
  if (scores.narrow() == nullptr || weight > UINT8_MAX || highest > UINT8_MAX ||
      parts_.size() == parts_.capacity())
    return false;
  parts_.push_back({&scores, scores.narrow(), static_cast<std::uint8_t>(weight)});
  highest_ = highest;
  return true;
}

leaf_bytes column_sum::sums_in(plugins::leaf_id leaf) const {
  leaf_bytes sums{};
  for (const auto [scores, leaves, weight] : parts_) {
    const auto& cells = leaves[leaf];
    if (weight == 1) // No instruction multiplies bytes.
      for (std::size_t i = 0; i < leaf_rows; ++i)
        sums[i] += cells[i];
    else
      for (std::size_t i = 0; i < leaf_rows; ++i)
        sums[i] += cells[i] * weight;
  }
  return sums;
}

score_range column_sum::bounds(plugins::block rows) const {
  auto all = score_range::only(0);
  for (const auto& each : parts_) {
    const auto own = each.scores->bounds(rows);
    all = {all.lowest + each.weight * own.lowest, all.highest + each.weight * own.highest};
  }
  if (!rows.is_leaf() || all.is_single())
    return all;
  const plugins::points highest = plugins::vectorised(set_, [this, leaf = rows.index] {
    std::uint8_t most = 0;
    for (const auto sum : sums_in(leaf))
      most = std::max(most, sum);
    return most;
  });
  return {all.lowest, std::min(all.highest, highest)}; // A row without a node may hold anything.
}

void column_sum::read(plugins::leaf_id leaf, plugins::row_mask /*wanted*/, plugins::leaf_values& sums) const {
  plugins::vectorised(set_, [this, leaf, &sums] { std::ranges::copy(sums_in(leaf), sums.begin()); });
}

} // namespace usher::scheduling
