#include "usher/plugins/indexes/row_order.hpp"

#include "usher/plugins/framework/simd.hpp"

#include <algorithm>

namespace usher::plugins {

void row_order::node_changed(const node_info& row, const model::node* before) {
  if (before == nullptr || !row.node)
    renumber_later(row.row);
}

void row_order::renumber_later(row_id row) {
  came_or_went_.push_back(row);
  if (came_or_went_.size() >
      2 * turns_.size() + 1024) { // Nodes may churn for long while no pod is scheduled.
    std::ranges::sort(came_or_went_);
    came_or_went_.erase(std::unique(came_or_went_.begin(), came_or_went_.end()), came_or_went_.end());
  }
}

void row_order::row_changed(const node_info& row) {
  turns_.resize(std::max(turns_.size(), leaves_for(row.row + 1) * leaf_rows), INT64_MAX);
  if (row.node && row.last_chosen == 0) {
    if (auto& own = turns_[row.row]; own > 0 && own < INT64_MAX) { // Its one hold has been taken back.
      own = INT64_MAX;
      renumber_later(row.row);
    }
    return;
  }
  const auto own = row.node ? static_cast<turn>(row.last_chosen) : INT64_MAX;
  if (std::exchange(turns_[row.row], own) != own)
    summaries_.touch(row.row);
}

const row_order& row_order::of(const node_table& nodes) {
  auto& self = nodes.index<row_order>();
  if (!self.came_or_went_.empty())
    self.number_by_name(nodes.rows());
  self.summaries_.refresh(nodes.present().leaves(), [&](leaf_id leaf) {
    return vectorised(best_instruction_set(), [turns = self.turns_in(leaf)] {
      summary all;
      for (std::size_t i = 0; i < leaf_rows; ++i)
        all.first = turns[i] < all.first ? turns[i] : all.first;
      return all;
    });
  });
  return self;
}

void row_order::number_by_name(std::span<const node_info> rows) {
  std::vector<bool> moved(rows.size());
  for (const auto row : std::exchange(came_or_went_, {}))
    moved[row] = true;
  std::erase_if(by_name_, [&](row_id row) { return moved[row] || rows[row].last_chosen != 0; });
  const auto kept = std::ssize(by_name_);
  for (const auto& row : rows)
    if (row.node && moved[row.row] && row.last_chosen == 0)
      by_name_.push_back(row.row);

  const auto in_name_order = [&](row_id a, row_id b) { return rows[a].node->name < rows[b].node->name; };
  std::sort(by_name_.begin() + kept, by_name_.end(), in_name_order);
  std::inplace_merge(by_name_.begin(), by_name_.begin() + kept, by_name_.end(), in_name_order);
  for (auto next = -std::ssize(by_name_); const auto row : by_name_)
    turns_[row] = next++;
  summaries_.touch_all();
}

} // namespace usher::plugins
