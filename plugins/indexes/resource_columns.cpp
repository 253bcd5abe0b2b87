#include "usher/plugins/indexes/resource_columns.hpp"

namespace usher::plugins {
namespace {

void write_row(resource_column& column, const node_info& row) {
  const auto allocatable = row.node ? row.node->allocatable[column.name] : 0;
  const auto requested = row.used.request[column.name];
  const auto padded = padded_use(row, column.name);
  column.leaves.resize(std::max<std::size_t>(column.leaves.size(), leaf_of(row.row) + 1));
  auto& leaf = column.leaves[leaf_of(row.row)];
  leaf.allocatable[row.row % leaf_rows] = static_cast<double>(allocatable);
  leaf.requested[row.row % leaf_rows] = static_cast<double>(requested);
  leaf.padded[row.row % leaf_rows] = static_cast<double>(padded);
  column.summaries.touch(row.row);

  if (row.node && std::max({allocatable, requested, padded}) > max_column_amount)
    column.oversized.insert(row.row);
  else if (!column.oversized.empty())
    column.oversized.erase(row.row);
}

using amounts = std::array<double, leaf_rows>;

/// Compilers vectorise the minimum of two arrays of doubles, but not that of one.
extent<double> extent_of(const amounts& values, row_mask rows) {
  if (rows != whole_leaf)
    return extent_over(rows, [&](std::uint32_t i) { return values[i]; });
  std::array<double, leaf_rows / 2> lowest;
  std::array<double, leaf_rows / 2> highest;
  const auto halve = [&](const auto& low, const auto& high, auto half) {
    for (std::size_t i = 0; i < half; ++i) {
      lowest[i] = low[i] < low[i + half] ? low[i] : low[i + half];
      highest[i] = high[i] > high[i + half] ? high[i] : high[i + half];
    }
  };
  halve(values, values, std::integral_constant<std::size_t, 32>{});
  halve(lowest, highest, std::integral_constant<std::size_t, 16>{});
  halve(lowest, highest, std::integral_constant<std::size_t, 8>{});
  halve(lowest, highest, std::integral_constant<std::size_t, 4>{});
  halve(lowest, highest, std::integral_constant<std::size_t, 2>{});
  return {std::min(lowest[0], lowest[1]), std::max(highest[0], highest[1])};
}

resource_column::summary summarise(const resource_column::leaf& leaf, row_mask present) {
  const auto all = [&leaf, present] {
    amounts free;
    std::ranges::transform(leaf.allocatable, leaf.requested, free.begin(), std::minus{});
    return resource_column::summary{extent_of(leaf.allocatable, present), extent_of(leaf.requested, present),
                                    extent_of(leaf.padded, present), extent_of(free, present)};
  };
  return vectorised(best_instruction_set(), all); // No result depends on the set.
}

class patched_scanner final : public scanner {
public:
  patched_scanner(std::set<row_id> rows, scanner_ptr others, std::function<points(row_id)> rule)
    : rows_(std::move(rows)), others_(std::move(others)), rule_(std::move(rule)) {}

  score_range bounds(block rows) const override {
    const auto next = rows_.lower_bound(rows.first_row());
    return next != rows_.end() && *next < rows.end_row() ? score_range{0, INT32_MAX} : others_->bounds(rows);
  }

  void read(leaf_id leaf, row_mask wanted, leaf_values& answers) const override {
    others_->read(leaf, wanted, answers);
    for (auto row = rows_.lower_bound(leaf * leaf_rows); row != rows_.end() && leaf_of(*row) == leaf; ++row)
      if ((wanted & bit_of(*row)) != 0)
        answers[*row % leaf_rows] = rule_(*row);
  }

private:
  std::set<row_id> rows_;
  scanner_ptr others_;
  std::function<points(row_id)> rule_;
};

} // namespace

const resource_column* resource_columns::of(const node_table& nodes, std::string_view name) {
  auto* column = nodes.index<resource_columns>().find_or_build(nodes, name);
  if (column != nullptr)
    column->summaries.refresh(nodes.present().leaves(), [&](leaf_id leaf) {
      return summarise(column->leaves[leaf], nodes.present().mask(leaf));
    });
  return column;
}

resource_column* resource_columns::find_or_build(const node_table& nodes, std::string_view name) {
  if (const auto found = std::ranges::find(columns_, name, &resource_column::name); found != columns_.end())
    return &*found;
  if (!offered_.contains(name))
    return nullptr;
  auto& column = columns_.emplace_back(resource_column{.name = std::string{name}});
  column.leaves.resize(nodes.present().leaves());
  for (const auto& row : nodes.rows())
    write_row(column, row);
  return &column;
}

void resource_columns::node_changed(const node_info& row, const model::node* before) {
  if (row.node)
    for (const auto& scalar : row.node->allocatable.scalars)
      ++offered_[scalar.name];
  if (before == nullptr)
    return;
  for (const auto& scalar : before->allocatable.scalars) {
    if (--offered_.at(scalar.name) > 0)
      continue;
    offered_.erase(scalar.name);
    std::erase_if(columns_, [&](const resource_column& each) { return each.name == scalar.name; });
  }
}

void resource_columns::row_changed(const node_info& row) {
  for (auto& column : columns_)
    write_row(column, row);
}

scanner_ptr except_for(std::set<row_id> oversized, scanner_ptr others, std::function<points(row_id)> rule) {
  if (oversized.empty())
    return others;
  return std::make_unique<patched_scanner>(std::move(oversized), std::move(others), std::move(rule));
}

std::int64_t padded_use(const node_info& node, std::string_view name) {
  return name == "cpu"      ? node.used.padded.cpu
         : name == "memory" ? node.used.padded.memory
                            : node.used.request[name];
}

} // namespace usher::plugins
