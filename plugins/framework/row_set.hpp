#pragma once

#include "usher/plugins/framework/blocks.hpp"

namespace usher::plugins {

/// Some rows of a table. It knows how many of them each block has.
class row_set {
public:
  explicit row_set(std::size_t leaves = 1) { grow(leaves); }

  void grow(std::size_t leaves);
  /// Grows as far as it has to.
  void insert(row_id row);
  /// These two do not grow it, and take rows that it lacks. `source` has as many leaves.
  void insert(leaf_id leaf, row_mask rows);
  void insert(block whole, const row_set& source);
  void erase(row_id row);
  void erase(block whole);
  void erase(leaf_id leaf, row_mask rows);

  bool contains(row_id row) const {
    return leaf_of(row) < leaves() && (masks_[leaf_of(row)] & bit_of(row)) != 0;
  }
  std::size_t size() const { return counts_[root()]; }
  std::size_t count(block any) const { return counts_[any]; }
  row_mask mask(leaf_id leaf) const { return masks_[leaf]; }
  std::size_t leaves() const { return masks_.size(); }
  block root() const { return counts_.root(); }
  /// The block must have one.
  row_id first_in(block any) const;

  /// Calls `visit(child)` for those that have rows of this set.
  template <class Visitor>
  void for_each_child(block inner, Visitor visit) const {
    counts_.for_each_child(inner, [&](block child) {
      if (counts_[child] != 0)
        visit(child);
    });
  }

  /// Calls `enter(block)` from the top down, for blocks that have rows of this set. It returns whether to go
  /// on to the block's children, and may erase rows of that block.
  template <class Enter>
  void descend(block from, const Enter& enter) const {
    if (counts_[from] != 0 && enter(from) && !from.is_leaf())
      counts_.for_each_child(from, [&](block child) { descend(child, enter); });
  }

  /// Calls `visit(row)`, in order.
  template <class Visitor>
  void for_each_in(block any, Visitor visit) const {
    descend(any, [&](block each) {
      if (each.is_leaf())
        for_each_bit(masks_[each.index], [&](std::uint32_t i) { visit(each.index * leaf_rows + i); });
      return true;
    });
  }

  template <class Visitor>
  void for_each(Visitor visit) const {
    for_each_in(root(), visit);
  }

private:
  /// Adds to the block and to all that contain it.
  void add(block from, std::int64_t rows);

  std::vector<row_mask> masks_;
  block_array<std::uint32_t> counts_;
};

} // namespace usher::plugins
