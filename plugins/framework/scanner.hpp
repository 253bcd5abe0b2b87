#pragma once

#include "usher/plugins/framework/blocks.hpp"
#include "usher/plugins/framework/simd.hpp"

#include <memory>

namespace usher::plugins {

using points = std::int32_t;
using score_range = extent<points>;
using leaf_values = std::array<points, leaf_rows>;
using leaf_bytes = std::array<std::uint8_t, leaf_rows>;

/// One rule's answers for one pod, many rows at a time: raw scores, or a filter's `filter_cell`s. It lives
/// for one attempt. Meanwhile its table does not change, and the `subject` that it was made for stays valid.
class scanner {
public:
  virtual ~scanner() = default;

  /// Covers the answer for each node in the block, of which there is at least one. It may cover more, but the
  /// less it does, the fewer rows are read.
  virtual score_range bounds(block rows) const = 0;

  /// Writes the answers for the `wanted` rows, which all have a node. It may write anything for the others.
  virtual void read(leaf_id leaf, row_mask wanted, leaf_values& answers) const = 0;
};

using scanner_ptr = std::unique_ptr<const scanner>;

/// About how many single rows a scanner reads in the time that it takes for a whole leaf.
inline constexpr std::size_t rows_worth_a_leaf = 6;

/// Calls `body(position)` for the `wanted` rows of a leaf, or for all rows if vector instructions make that
/// quicker. See `vectorised` for how to write it.
template <class Body>
void for_rows(instruction_set set, row_mask wanted, Body body) {
  if (wanted != 0 && (wanted & (wanted - 1)) == 0) {
    body(static_cast<std::size_t>(std::countr_zero(wanted)));
    return;
  }
  auto beyond_a_few = wanted;
  for (std::size_t i = 0; i < rows_worth_a_leaf; ++i)
    beyond_a_few &= beyond_a_few - 1;
  if (beyond_a_few == 0) {
    for_each_bit(wanted, body);
    return;
  }
  vectorised(set, [body] {
    for (std::size_t i = 0; i < leaf_rows; ++i)
      body(i);
  });
}

} // namespace usher::plugins
