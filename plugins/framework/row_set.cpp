#include "usher/plugins/framework/row_set.hpp"

namespace usher::plugins {

void row_set::grow(std::size_t leaves) {
  if (leaves <= masks_.size())
    return;
  const auto rows = masks_.empty() ? 0 : counts_[root()];
  auto above = root();
  masks_.resize(leaves);
  counts_.resize(leaves);
  for (; !counts_.is_root(above); above = above.parent())
    counts_[above.parent()] = rows;
}

void row_set::insert(row_id row) {
  if (contains(row))
    return;
  grow(leaf_of(row) + 1);
  masks_[leaf_of(row)] |= bit_of(row);
  add({0, leaf_of(row)}, 1);
}

void row_set::insert(leaf_id leaf, row_mask rows) {
  masks_[leaf] |= rows;
  add({0, leaf}, std::popcount(rows));
}

void row_set::insert(block whole, const row_set& source) {
  source.descend(whole, [&](block each) {
    counts_[each] += source.count(each);
    if (each.is_leaf())
      masks_[each.index] |= source.mask(each.index);
    return true;
  });
  if (!counts_.is_root(whole))
    add(whole.parent(), static_cast<std::int64_t>(source.count(whole)));
}

void row_set::erase(row_id row) {
  if (contains(row))
    erase(leaf_of(row), bit_of(row));
}

void row_set::erase(leaf_id leaf, row_mask rows) {
  add({0, leaf}, -std::popcount(masks_[leaf] & rows));
  masks_[leaf] &= ~rows;
}

void row_set::erase(block whole) {
  const std::int64_t rows = counts_[whole];
  descend(whole, [&](block each) {
    counts_[each] = 0;
    if (each.is_leaf())
      masks_[each.index] = 0;
    return true;
  });
  if (!counts_.is_root(whole))
    add(whole.parent(), -rows);
}

row_id row_set::first_in(block any) const {
  auto leaf = leaf_of(any.first_row());
  while (masks_[leaf] == 0)
    ++leaf;
  return leaf * leaf_rows + std::countr_zero(masks_[leaf]);
}

void row_set::add(block from, std::int64_t rows) {
  for (; !counts_.is_root(from); from = from.parent())
    counts_[from] += rows;
  counts_[from] += rows;
}

} // namespace usher::plugins
