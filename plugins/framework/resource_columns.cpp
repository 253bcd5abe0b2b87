#include "usher/plugins/framework/resource_columns.hpp"

#include <algorithm>

namespace usher::plugins {
namespace {

void write_row(resource_column& column, const node_info& row) {
  const auto allocatable = row.node ? row.node->allocatable[column.name] : 0;
  const auto requested = row.used.request[column.name];
  const auto padded = padded_use(row, column.name);
  const auto store = [&](std::vector<double>& values, std::int64_t amount) {
    if (row.row >= values.size())
      values.resize(row.row + 1);
    values[row.row] = static_cast<double>(amount);
  };
  store(column.allocatable, allocatable);
  store(column.requested, requested);
  store(column.padded, padded);

  std::erase(column.oversized, row.row);
  if (row.node && std::max({allocatable, requested, padded}) > max_column_amount)
    column.oversized.push_back(row.row);
}

} // namespace

const resource_column* resource_columns::of(const node_table& nodes, std::string_view name) {
  auto& self = nodes.index<resource_columns>();
  if (const auto found = std::ranges::find(self.columns_, name, &resource_column::name);
      found != self.columns_.end())
    return &*found;
  if (std::ranges::find(self.offered_, name) == self.offered_.end())
    return nullptr;
  auto& column = self.columns_.emplace_back(resource_column{.name = std::string{name}});
  for (const auto& row : nodes.rows())
    write_row(column, row);
  return &column;
}

void resource_columns::node_changed(const node_info& row, const model::node* /*before*/) {
  if (!row.node)
    return;
  for (const auto& scalar : row.node->allocatable.scalars)
    if (std::ranges::find(offered_, scalar.name) == offered_.end())
      offered_.push_back(scalar.name);
}

void resource_columns::row_changed(const node_info& row) {
  for (auto& column : columns_)
    write_row(column, row);
}

std::int64_t padded_use(const node_info& node, std::string_view name) {
  return name == "cpu"      ? node.used.padded.cpu
         : name == "memory" ? node.used.padded.memory
                            : node.used.request[name];
}

} // namespace usher::plugins
