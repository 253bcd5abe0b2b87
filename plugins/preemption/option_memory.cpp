#include "usher/plugins/preemption/option_memory.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

constexpr std::size_t max_columns = 8;

} // namespace

option_memory::column& option_memory::column_for(const signature& preemptors) {
  const auto found = std::ranges::find(columns_, preemptors.bytes, &decltype(columns_)::value_type::first);
  if (found != columns_.end())
    columns_.splice(columns_.begin(), columns_, found);
  else
    columns_.emplace_front(preemptors.bytes, column{});
  if (columns_.size() > max_columns)
    columns_.pop_back();
  return columns_.front().second;
}

void option_memory::row_changed(const node_info& row) {
  lowest_priorities_.resize(std::max<std::size_t>(lowest_priorities_.size(), row.row + 1));
  auto& lowest = lowest_priorities_[row.row] = INT32_MAX;
  for (const auto& placed : row.pods)
    lowest = std::min(lowest, placed.pod->spec.priority);
  for (auto& [preemptors, options] : columns_)
    if (row.row < options.size())
      options[row.row].reset();
}

void option_memory::object_changed(const object_change& what) {
  if (what.key().kind == model::resource::disruption_budgets)
    columns_.clear();
}

} // namespace usher::plugins
