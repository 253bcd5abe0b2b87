#include "usher/plugins/indexes/pods/domain_tally.hpp"

namespace usher::plugins {

domain_tally::domain_tally(const eligible_nodes& nodes, const sparse_counts& by_row) : nodes_(&nodes) {
  by_row.for_each([&](row_id row, std::int32_t pods) { add(row, pods); });
}

void domain_tally::add(row_id row, std::int32_t pods) {
  if (!nodes_->admits(row))
    return;
  total_ += pods;
  const auto after = by_domain_.add(nodes_->domains().domain_of(row), pods);
  if (after != 0)
    ++domains_by_count_[after];
  if (const auto before = after - pods; before != 0)
    if (const auto entry = domains_by_count_.find(before); --entry->second == 0)
      domains_by_count_.erase(entry);
}

lowest_counts domain_tally::lowest() const {
  lowest_counts result;
  const auto offer = [&](std::int32_t count, std::size_t domains) {
    for (std::size_t i = 0; i < std::min<std::size_t>(domains, 2); ++i)
      result = {std::min(result.first, count), std::min(result.second, std::max(result.first, count))};
  };
  offer(0, nodes_->domain_count() - by_domain_.size());
  for (auto each = domains_by_count_.begin(); each != domains_by_count_.end() && result.second == INT32_MAX;
       ++each)
    offer(each->first, each->second);
  return result;
}

} // namespace usher::plugins
