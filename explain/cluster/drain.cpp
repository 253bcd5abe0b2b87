#include "usher/explain/cluster/drain.hpp"

namespace usher::model {

drain::drain(cluster_state& cluster, disruption_budgets& budgets, const std::set<std::string>& nodes)
  : cluster_(cluster), budgets_(budgets) {
  for (pod_id id = 0; id < cluster.pods().size(); ++id) {
    const auto& record = cluster[id];
    if (record.is_gone || record.pod->finished || stays_with_node(record) ||
        !nodes.contains(record.pod->node_name))
      continue;
    if (record.pod->terminating) {
      cluster.remove(id);
      continue;
    }
    auto& queue = waiting_[budgets.covering(*record.pod)];
    queue.emplace(record.is_ready() ? queue.end() : queue.begin(), id, record.pod->node_name);
  }
}

void drain::step() {
  for (auto each = waiting_.begin(); each != waiting_.end();) {
    auto& queue = each->second;
    for (; !queue.empty(); queue.pop_front()) {
      const auto& [id, node] = queue.front();
      if (cluster_[id].is_gone || cluster_[id].pod->node_name != node) // It has gone for another reason.
        continue;
      if (budgets_.why_not_evicted(id))
        break;
      evicted_.emplace_back(id, cluster_[id].pod);
      cluster_.remove(id);
      budgets_.notice(id);
    }
    each = queue.empty() ? waiting_.erase(each) : std::next(each);
  }
}

std::vector<drain::blockage> drain::blocked() {
  std::vector<blockage> found;
  for (const auto& [budgets, queue] : waiting_) {
    auto& own =
      found.emplace_back(blockage{budgets, budgets_.why_not_evicted(queue.front().first).value_or("")});
    for (const auto& [id, node] : queue)
      if (!cluster_[id].is_gone && cluster_[id].pod->node_name == node)
        own.pods.push_back(cluster_[id].pod);
  }
  return found;
}

} // namespace usher::model
