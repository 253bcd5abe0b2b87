#pragma once

#include "usher/plugins/framework/node_table.hpp"

#include <set>

namespace usher::plugins {

/// The labels that only a few nodes have, whatever their keys. What a selector ties to such labels is
/// *local*, and goes into the local objects of those nodes. Each label is written as `key=value`, and once
/// common it stays so until its last node has gone.
class rare_labels {
public:
  /// A label is rare if at most so many nodes have it.
  explicit rare_labels(std::size_t most_nodes) : most_nodes_(most_nodes) {}

  /// Each node that the selector admits has one of these. Nothing unless they are all rare.
  std::optional<std::vector<std::string>> pins_of(const model::node_selector& nodes) const;
  /// Those of the node's labels that are rare, and its `name_pin`.
  std::vector<std::string> pins_of(const model::node& node) const;
  /// It stands for the node of that name as a label would.
  static std::string name_pin(const std::string& node) { return '=' + node; }
  const std::set<row_id>& rows_with(const std::string& label) const;

  /// Returns the labels that now have too many nodes. The caller files what is pinned to those again, around
  /// a call of `make_common`.
  std::vector<std::string> node_changed(const node_info& row, const model::node* before);
  void make_common(const std::string& label);

private:
  void count_common(const model::node* node, bool is_added);

  std::size_t most_nodes_;
  std::unordered_map<std::string, std::set<row_id>> rows_;
  std::unordered_map<std::string, std::size_t> common_; ///< With the number of nodes.
};

} // namespace usher::plugins
