#include "usher/scheduling/engine/leaf_loops.hpp"

#include "usher/model/base/byte_flags.hpp"

#include <utility>

// Each loop loads its values before it chooses between them: a load under a condition is not vectorised.
namespace usher::scheduling {
namespace {

using plugins::instruction_set;
using plugins::leaf_rows;
using plugins::leaf_values;
using plugins::points;
using plugins::row_mask;
using plugins::vectorised;

template <class Test>
row_mask rows_where(Test test) {
  plugins::leaf_bytes passes;
  for (std::size_t i = 0; i < leaf_rows; ++i)
    passes[i] = test(i) ? UINT8_MAX : 0;
  return model::bits_of(passes);
}

} // namespace

row_mask nonzero_rows(instruction_set set, const leaf_values& values) {
  return ~rows_with(set, values, 0);
}

row_mask rows_with(instruction_set set, const leaf_values& values, points value) {
  return vectorised(
    set, [&values, value] { return rows_where([&](std::size_t i) { return values[i] == value; }); });
}

row_mask replace_where(instruction_set set, const leaf_values& raw, points old, points value,
                       leaf_values& into) {
  return vectorised(set, [from = raw.data(), old, value, to = into.data()] {
    for (std::size_t i = 0; i < leaf_rows; ++i) {
      const auto before = to[i];
      to[i] = from[i] == old ? value : before;
    }
    return rows_where([&](std::size_t i) { return from[i] == old; });
  });
}

plugins::score_range range_of(instruction_set set, row_mask rows, const leaf_values& values, points from) {
  plugins::score_range range;
  if (rows != plugins::whole_leaf) {
    plugins::for_each_bit(rows, [&](std::uint32_t i) {
      if (values[i] >= from)
        range.cover(range.only(values[i]));
    });
    return range;
  }
  return vectorised(set, [&values, from, range]() mutable {
    for (const auto value : values) {
      const points keep = -static_cast<points>(value >= from);
      range.cover({(value & keep) | (INT32_MAX & ~keep), (value & keep) | (INT32_MIN & ~keep)});
    }
    return range;
  });
}

row_mask leaf_margins::start(std::int64_t lead, const std::int64_t* turns, std::int64_t rival_turn) {
  is_exact_ = is_counting_ = std::in_range<std::int16_t>(lead);
  if (!is_counting_)
    return plugins::whole_leaf;
  return vectorised(set_, [&margins = margins_, lead = static_cast<std::int16_t>(lead), turns, rival_turn] {
    for (std::size_t i = 0; i < leaf_rows; ++i)
      margins[i] = static_cast<std::int16_t>(lead - (turns[i] > rival_turn ? 1 : 0));
    return lead > 0 ? plugins::whole_leaf : rows_where([&](std::size_t i) { return margins[i] >= 0; });
  });
}

row_mask leaf_margins::deduct(std::int32_t weight, points bound, const leaf_values& scores) {
  if (!is_counting_)
    return plugins::whole_leaf;
  is_exact_ &= weight <= 128;
  return vectorised(set_, [&margins = margins_, weight = static_cast<std::int16_t>(std::min(weight, 128)),
                           bound = static_cast<std::uint8_t>(bound), &scores] {
    return rows_where([&](std::size_t i) {
      // A row that is out already may hold anything, and may wrap round.
      const auto shortfall = static_cast<std::uint8_t>(bound - static_cast<std::uint8_t>(scores[i]));
      return (margins[i] = static_cast<std::int16_t>(margins[i] - weight * shortfall)) >= 0;
    });
  });
}

} // namespace usher::scheduling
