#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

/// The rows of a table as a tree of blocks. What is known about a whole block need not be worked out for each
/// of its rows, and a block that cannot hold the answer is passed over.
namespace usher::plugins {

using row_id = std::uint32_t;
using leaf_id = std::uint32_t;

/// A bit for each row of a leaf.
using row_mask = std::uint64_t;
inline constexpr std::uint32_t leaf_rows = 64;
inline constexpr row_mask whole_leaf = ~row_mask{0};

constexpr leaf_id leaf_of(row_id row) {
  return row / leaf_rows;
}
constexpr row_mask bit_of(row_id row) {
  return row_mask{1} << row % leaf_rows;
}
constexpr std::size_t leaves_for(std::size_t rows) {
  return std::max<std::size_t>(1, (rows + leaf_rows - 1) / leaf_rows);
}

/// Calls `visit(position)` for each bit that is set, from the lowest.
template <class Visitor>
void for_each_bit(std::uint64_t bits, Visitor visit) {
  for (; bits != 0; bits &= bits - 1)
    visit(static_cast<std::uint32_t>(std::countr_zero(bits)));
}

/// A leaf, or up to eight neighbouring blocks of the level below.
struct block {
  static constexpr std::uint32_t fan_out_bits = 3;
  static constexpr std::uint32_t fan_out = 1 << fan_out_bits;

  std::uint32_t level = 0;
  std::uint32_t index = 0; ///< Within its level. For a leaf, its leaf_id.

  bool is_leaf() const { return level == 0; }
  block parent() const { return {level + 1, index / fan_out}; }
  std::size_t first_row() const { return (std::size_t{index} * leaf_rows) << (level * fan_out_bits); }
  std::size_t end_row() const { return block{level, index + 1}.first_row(); }
};

/// The lowest and highest of some values. The default covers none.
template <class Number>
struct extent {
  Number lowest = std::numeric_limits<Number>::max();
  Number highest = std::numeric_limits<Number>::lowest();

  static constexpr extent only(Number value) { return {value, value}; }

  void cover(extent other) { *this = {std::min(lowest, other.lowest), std::max(highest, other.highest)}; }
  bool is_single() const { return lowest == highest; }
  bool operator==(const extent&) const = default;
};

/// That of `value(position)` over some rows of a leaf.
template <class Value>
auto extent_over(row_mask rows, Value value) {
  extent<decltype(value(0U))> result;
  if (rows == whole_leaf)
    for (std::uint32_t i = 0; i < leaf_rows; ++i)
      result.cover(result.only(value(i)));
  else
    for_each_bit(rows, [&](std::uint32_t i) { result.cover(result.only(value(i))); });
  return result;
}

/// A value for each block. Arrays with the same number of leaves have the same blocks.
template <class Value>
class block_array {
public:
  /// Values that were there stay, and the others get the default.
  void resize(std::size_t leaves) {
    levels_[0].resize(leaves);
    for (top_ = 0; levels_[top_].size() > 1; ++top_)
      levels_[top_ + 1].resize((levels_[top_].size() + block::fan_out - 1) / block::fan_out);
  }

  std::size_t leaves() const { return levels_[0].size(); }
  block root() const { return {top_, 0}; }
  bool is_root(block any) const { return any.level == top_; }

  Value& operator[](block any) { return levels_[any.level][any.index]; }
  const Value& operator[](block any) const { return levels_[any.level][any.index]; }

  template <class Visitor>
  void for_each_child(block inner, Visitor visit) const {
    const auto end =
      std::min<std::size_t>((inner.index + 1) * block::fan_out, levels_[inner.level - 1].size());
    for (auto index = inner.index * block::fan_out; index < end; ++index)
      visit(block{inner.level - 1, index});
  }

  /// Children come before their parents.
  template <class Visitor>
  void for_each_inner(Visitor visit) const {
    for (std::uint32_t level = 1; level <= top_; ++level)
      for (std::uint32_t index = 0; index < levels_[level].size(); ++index)
        visit(block{level, index});
  }

private:
  std::array<std::vector<Value>, 10> levels_; ///< Enough for every row_id.
  std::uint32_t top_ = 0;
};

/// A summary of each block, which is brought up to date only when it is needed. `Summary` has `cover` and
/// `==`, and its default covers nothing.
template <class Summary>
class block_summaries {
public:
  /// Notes that a row has changed.
  void touch(row_id row) {
    if (const auto leaf = leaf_of(row); leaf < is_stale_.size() && !is_stale_[leaf]) {
      is_stale_[leaf] = true;
      stale_.push_back(leaf);
    }
  }

  void touch_all() { is_stale_.clear(); }
  bool empty() const { return summaries_.leaves() == 0; }

  /// Calls `summarise(leaf)` for each leaf that is new or has been touched.
  template <class Summarise>
  void refresh(std::size_t leaves, Summarise summarise) {
    const auto known = is_stale_.size();
    if (known != leaves)
      summaries_.resize(leaves);
    for (const auto leaf : stale_) {
      if (leaf >= known)
        continue;
      is_stale_[leaf] = false;
      block at{0, leaf};
      bool has_changed = cache(at, summarise(leaf));
      while (has_changed && !summaries_.is_root(at)) {
        at = at.parent();
        has_changed = fold(at);
      }
    }
    stale_.clear();
    if (known == leaves)
      return;
    is_stale_.resize(leaves);
    for (auto leaf = static_cast<leaf_id>(known); leaf < leaves; ++leaf)
      cache({0, leaf}, summarise(leaf));
    summaries_.for_each_inner([&](block inner) { fold(inner); });
  }

  /// As of the last `refresh`.
  const Summary& operator[](block any) const { return summaries_[any]; }

private:
  /// These two return whether the summary has changed.
  bool cache(block at, const Summary& summary) {
    const bool differs = summaries_[at] != summary;
    summaries_[at] = summary;
    return differs;
  }

  bool fold(block inner) {
    Summary all;
    summaries_.for_each_child(inner, [&](block child) { all.cover(summaries_[child]); });
    return cache(inner, all);
  }

  block_array<Summary> summaries_;
  std::vector<bool> is_stale_;
  std::vector<leaf_id> stale_;
};

} // namespace usher::plugins
