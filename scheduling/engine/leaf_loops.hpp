#pragma once

#include "usher/plugins/framework/scanner.hpp"

/// The engine's vector loops over the rows of one leaf.
namespace usher::scheduling {

plugins::row_mask nonzero_rows(plugins::instruction_set set, const plugins::leaf_values& values);

plugins::row_mask rows_with(plugins::instruction_set set, const plugins::leaf_values& values,
                            plugins::points value);

/// Sets `into` to `value` wherever `raw` has `old`, and returns those rows.
plugins::row_mask replace_where(plugins::instruction_set set, const plugins::leaf_values& raw,
                                plugins::points old, plugins::points value, plugins::leaf_values& into);

/// Over those of the rows whose value is at least `from`.
plugins::score_range range_of(plugins::instruction_set set, plugins::row_mask rows,
                              const plugins::leaf_values& values, plugins::points from);

/// How many points each row may yet fall short of its bounds, and still beat the best node so far. To fit
/// many rows in a register it counts in 16 bits, and where those run out it errs towards keeping a row.
class leaf_margins {
public:
  explicit leaf_margins(plugins::instruction_set set) : set_(set) {}

  /// These two return the rows that still can. A row whose turn comes after `rival_turn` needs one more
  /// point.
  plugins::row_mask start(std::int64_t lead, const std::int64_t* turns, std::int64_t rival_turn);
  /// No score of those rows is above `bound`, or more than 255 below it.
  plugins::row_mask deduct(std::int32_t weight, plugins::points bound, const plugins::leaf_values& scores);

  /// Of a row that still can, if the count has been exact.
  std::int16_t of(std::uint32_t position) const { return margins_[position]; }
  bool is_exact() const { return is_exact_; }

private:
  plugins::instruction_set set_;
  std::array<std::int16_t, plugins::leaf_rows> margins_{};
  bool is_counting_ = false;
  bool is_exact_ = false;
};

} // namespace usher::scheduling
