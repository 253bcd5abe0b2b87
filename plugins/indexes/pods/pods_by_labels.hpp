#pragma once

#include "usher/plugins/framework/node_table.hpp"
#include "usher/plugins/indexes/pods/query_index.hpp"
#include "usher/plugins/indexes/pods/sparse_counts.hpp"

namespace usher::plugins {

/// Answers a query that has not been asked before. Placed pods that no query can tell apart, such as the
/// replicas of one set, are kept together, and those sets are indexed by label.
class pods_by_labels final : public table_index {
public:
  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;

  sparse_counts count_by_row(const pod_query& query) const;

private:
  struct by_labels {
    std::size_t operator()(const model::pod_ptr& pod) const;
    bool operator()(const model::pod_ptr& a, const model::pod_ptr& b) const;
  };

  /// The key is the first member, which stands for them all.
  std::unordered_map<model::pod_ptr, sparse_counts, by_labels, by_labels> rows_;
  postings<const decltype(rows_)::value_type> filed_;
};

} // namespace usher::plugins
