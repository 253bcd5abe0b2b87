#pragma once

#include "usher/plugins/framework/node_table.hpp"

#include <set>

namespace usher::plugins {

/// The rows of the nodes that have a nominee or a placeholder.
class nominee_rows final : public table_index {
public:
  void row_changed(const node_info& row) override {
    if (row.node && row.has_promised_room())
      rows_.insert(row.row);
    else
      rows_.erase(row.row);
  }

  const std::set<row_id>& all() const { return rows_; }

private:
  std::set<row_id> rows_;
};

} // namespace usher::plugins
