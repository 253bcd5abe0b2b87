#pragma once

#include "usher/plugins/indexes/pods/topology.hpp"

#include <boost/container/flat_map.hpp>

namespace usher::plugins {

/// The two lowest counts among the domains, which may be equal. INT32_MAX stands for a domain that is
/// missing.
struct lowest_counts {
  std::int32_t first = INT32_MAX;
  std::int32_t second = INT32_MAX;
};

/// How many pods of one group each domain has, among one set of eligible nodes.
class domain_tally {
public:
  domain_tally(const eligible_nodes& nodes, const sparse_counts& by_row);

  /// Does nothing for a row that is not eligible.
  void add(row_id row, std::int32_t pods);

  const eligible_nodes& nodes() const { return *nodes_; }
  std::int32_t operator[](domain_id domain) const { return by_domain_[domain]; }
  const sparse_counts& by_domain() const { return by_domain_; }
  std::int32_t total() const { return total_; }
  lowest_counts lowest() const;

private:
  const eligible_nodes* nodes_;
  sparse_counts by_domain_;
  boost::container::flat_map<std::int32_t, std::uint32_t> domains_by_count_; ///< Without the count 0.
  std::int32_t total_ = 0;
};

} // namespace usher::plugins
