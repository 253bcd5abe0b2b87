#include "usher/plugins/indexes/pods/pods_by_labels.hpp"

namespace usher::plugins {

std::size_t pods_by_labels::by_labels::operator()(const model::pod_ptr& pod) const {
  return model::hash_bytes(pod->namespace_name, pod->labels.hash());
}

bool pods_by_labels::by_labels::operator()(const model::pod_ptr& a, const model::pod_ptr& b) const {
  return a->terminating == b->terminating && a->namespace_name == b->namespace_name && a->labels == b->labels;
}

void pods_by_labels::pod_added(const node_info& row, const placed_pod& placed) {
  const auto [same_labels, is_new] = rows_.try_emplace(placed.pod);
  if (is_new)
    filed_.add(keys_of(*placed.pod), &*same_labels);
  same_labels->second.add(row.row, 1);
}

void pods_by_labels::pod_removed(const node_info& row, const placed_pod& placed) {
  const auto same_labels = rows_.find(placed.pod);
  same_labels->second.add(row.row, -1);
  if (same_labels->second.size() == 0) {
    filed_.remove(keys_of(*placed.pod), &*same_labels);
    rows_.erase(same_labels);
  }
}

sparse_counts pods_by_labels::count_by_row(const pod_query& query) const {
  const pod_matcher group = query;
  sparse_counts total;
  for (const auto* same_labels : filed_.under(filed_.emptiest_cover(query)))
    if (share_in(group, *same_labels->first) > 0)
      same_labels->second.for_each([&](row_id row, std::int32_t pods) { total.add(row, pods); });
  return total;
}

} // namespace usher::plugins
