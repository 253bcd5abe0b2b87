#include "usher/actors/shard/row_order.hpp"

#include <algorithm>

namespace usher::actors {

using plugins::row_id;

void row_order::node_changed(const plugins::node_info& row, const model::node* before) {
  if (before != nullptr && row.node)
    return;
  came_or_went_.push_back(row.row);
  if (came_or_went_.size() >
      2 * turns_.size() + 1024) { // Nodes may churn for long while no pod is scheduled.
    std::ranges::sort(came_or_went_);
    came_or_went_.erase(std::unique(came_or_went_.begin(), came_or_went_.end()), came_or_went_.end());
  }
}

void row_order::row_changed(const plugins::node_info& row) {
  if (row.row >= turns_.size()) {
    turns_.resize(row.row + 1);
    first_marks_.resize(row.row + 1);
  }
  first_marks_[row.row] = row.node ? 0 : left_out;
  if (!row.node || row.last_chosen != 0)
    turns_[row.row] = row.node ? static_cast<std::int64_t>(row.last_chosen) : INT64_MAX;
}

std::span<const std::int64_t> row_order::turns(std::span<const plugins::node_info> rows) {
  if (came_or_went_.empty())
    return turns_;
  std::vector<bool> moved(rows.size());
  for (const auto row : std::exchange(came_or_went_, {}))
    moved[row] = true;
  std::erase_if(by_name_, [&](row_id row) { return moved[row]; });
  const auto kept = std::ssize(by_name_);
  for (const auto& row : rows)
    if (row.node && moved[row.row])
      by_name_.push_back(row.row);

  const auto in_name_order = [&](row_id a, row_id b) { return rows[a].node->name < rows[b].node->name; };
  std::sort(by_name_.begin() + kept, by_name_.end(), in_name_order);
  std::inplace_merge(by_name_.begin(), by_name_.begin() + kept, by_name_.end(), in_name_order);
  for (auto turn = -std::ssize(by_name_); const auto row : by_name_)
    if (rows[row].last_chosen == 0)
      turns_[row] = turn++;
  return turns_;
}

} // namespace usher::actors
