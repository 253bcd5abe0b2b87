#include "usher/plugins/preemption/option_memory.hpp"

#include "usher/model/objects/group_membership.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

constexpr std::size_t max_options = 1 << 18;
constexpr std::size_t least_columns = 4;
constexpr std::size_t most_columns = 64;

} // namespace

option_memory::column& option_memory::column_for(const signature& preemptors) {
  const auto found = std::ranges::find(columns_, preemptors.bytes, &decltype(columns_)::value_type::first);
  if (found != columns_.end())
    columns_.splice(columns_.begin(), columns_, found);
  else
    columns_.emplace_front(preemptors.bytes, column{});
  while (columns_.size() > std::clamp(max_options / bounds_.size(), least_columns, most_columns))
    columns_.pop_back();
  return columns_.front().second;
}

void option_memory::remember(column& options, row_id row, eviction_option option) {
  for (const auto* budget : std::exchange(option.budgets, {}))
    rows_by_budget_[budget].insert(row);
  for (const auto& group : std::exchange(option.groups, {}))
    rows_by_group_[group].insert(row);
  options[row].option = std::make_unique<const eviction_option>(std::move(option));
}

std::size_t option_memory::within_budgets(const node_table& nodes, const node_info& node,
                                          std::int32_t priority) {
  if (const auto known = within_budgets_.find(node.row);
      known != within_budgets_.end() && known->second.first == priority)
    return known->second.second;
  budget_charges charges{nodes};
  const auto count = count_within_budgets(node, priority, charges);
  for (const auto* budget : charges.budgets())
    rows_by_budget_[budget].insert(node.row);
  within_budgets_[node.row] = {priority, count};
  return count;
}

void option_memory::forget(row_id row) {
  within_budgets_.erase(row);
  for (auto& [preemptors, options] : columns_)
    if (row < options.size())
      options[row] = {};
}

void option_memory::forget_rows_of(const model::object_key& group) {
  if (const auto concerned = rows_by_group_.extract(group))
    std::ranges::for_each(concerned.mapped(), [&](row_id row) { forget(row); });
}

void option_memory::pod_added(const node_info& /*row*/, const placed_pod& placed) {
  if (const auto group = rows_by_group_.empty() ? std::nullopt : group_of(*placed.pod))
    forget_rows_of(*group);
}

void option_memory::row_changed(const node_info& row) {
  bounds_.resize(std::max<std::size_t>(bounds_.size(), row.row + 1));
  bounds_[row.row].reset();
  forget(row.row);
}

void option_memory::object_changed(const object_change& what) {
  if (is_pod_group(what.key().kind))
    forget_rows_of(what.key());
  else if (const auto group = group_of(what.after ? *what.after : *what.before))
    forget_rows_of(*group);
  if (what.key().kind != model::resource::disruption_budgets)
    return;
  if (const auto covered = rows_by_budget_.extract(what.before.get()))
    std::ranges::for_each(covered.mapped(), [&](row_id row) { forget(row); });
  const auto selector_of = [](const model::object_ptr& budget) -> auto& {
    return budget->as<model::disruption_budget>().selector;
  };
  if (what.after && !(what.before && selector_of(what.before) == selector_of(what.after))) {
    columns_.clear(); // It may cover pods anywhere.
    within_budgets_.clear();
  }
}

} // namespace usher::plugins
