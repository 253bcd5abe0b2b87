#include "usher/plugins/census/cohorts.hpp"

#include <numeric>

namespace usher::plugins {

std::size_t cohorts::by_labels::operator()(const model::pod_ptr& pod) const {
  const auto keys = keys_of(*pod);
  return std::accumulate(keys.begin(), keys.end(), std::size_t{});
}

bool cohorts::by_labels::operator()(const model::pod_ptr& a, const model::pod_ptr& b) const {
  return a->terminating == b->terminating && a->namespace_name == b->namespace_name && a->labels == b->labels;
}

void cohorts::pod_added(const node_info& row, const placed_pod& placed) {
  const auto [cohort, is_new] = rows_.try_emplace(placed.pod);
  if (is_new)
    filed_.add(keys_of(*placed.pod), &*cohort);
  cohort->second.add(row.row, 1);
}

void cohorts::pod_removed(const node_info& row, const placed_pod& placed) {
  const auto cohort = rows_.find(placed.pod);
  cohort->second.add(row.row, -1);
  if (cohort->second.size() == 0) {
    filed_.remove(keys_of(*placed.pod), &*cohort);
    rows_.erase(cohort);
  }
}

sparse_counts cohorts::count_by_row(const pod_query& query) const {
  const pod_group group = query;
  sparse_counts total;
  for (const auto* cohort : filed_.under(filed_.emptiest_cover(query)))
    if (share_in(group, *cohort->first) > 0)
      cohort->second.for_each([&](row_id row, std::int32_t pods) { total.add(row, pods); });
  return total;
}

} // namespace usher::plugins
