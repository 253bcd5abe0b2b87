#include "usher/plugins/indexes/pods/domain_counts.hpp"

#include "usher/plugins/indexes/pods/pod_counts.hpp"

namespace usher::plugins {
namespace {

/// kube-scheduler 1.34 (`updateWithPod`) adjusts its spread counts for each selected pod that it takes off a
/// node or puts on it, even for one that it had not counted.
std::int32_t supposed_share_in(const pod_matcher& group, const model::pod& pod) {
  const auto* query = std::get_if<pod_query>(&group);
  return query == nullptr ? share_in(group, pod) : query->selects(pod) ? 1 : 0;
}

std::vector<domain_counts::shared_domain> shared_counts(const domain_tally& tally) {
  std::vector<domain_counts::shared_domain> result;
  if (tally.total() == 0)
    return result;
  // Where nodes without the label are counted at all, they count as having an empty value.
  const auto& domains = tally.nodes().domains();
  const auto blank = domains.find("");
  if (blank != no_domain && tally[no_domain] + tally[blank] > 0)
    result.push_back({"", tally[no_domain] + tally[blank]});
  if (domains.shared().size() <= 4 * tally.by_domain().size()) {
    result.reserve(result.size() + domains.shared().size());
    for (const auto& [value, id] : domains.shared())
      if (id != blank && tally[id] > 0)
        result.push_back({value, tally[id]});
    return result;
  }
  tally.by_domain().for_each([&](domain_id id, std::int32_t pods) {
    if (id != no_domain && id != blank && domains.is_shared(id))
      result.push_back({domains.value_of(id), pods});
  });
  std::ranges::sort(result, {}, &domain_counts::shared_domain::value);
  return result;
}

} // namespace

domain_report count_by_domain(const node_table& cluster, const pod_set& group, const shared_scope& scope) {
  const auto report = [&](const domain_tally& tally) {
    const auto& domains = tally.nodes().domains();
    return domain_report{
      {group, scope, shared_counts(tally), domains.has_lone_domains(), !domains.shared().empty()},
      tally.total(),
      tally.nodes().domain_count(),
      tally.lowest()};
  };
  auto& counter = cluster.index<pod_counts>();
  const auto names = scope->affinity.named_nodes();
  if (!names)
    return report(counter.by_domain(cluster, group, scope));

  // Each pod of a DaemonSet has a scope of its own, which is not worth keeping up.
  const auto& by_row = counter.by_row(cluster, group);
  eligible_nodes named{scope, counter.topology_of(cluster, scope->topology_key)};
  domain_tally tally{named, {}};
  for (const auto& name : *names) {
    if (const auto* node = cluster.find(name); node != nullptr && !named.admits(node->row)) {
      named.enter(*node);
      tally.add(node->row, by_row[node->row]);
    }
  }
  return report(tally);
}

domain_report count_together(const node_table& cluster, std::span<const pod_set* const> terms,
                             const shared_scope& scope) {
  auto& counter = cluster.index<pod_counts>();
  const pod_counts::pin pin{counter};
  const auto& domains = counter.topology_of(cluster, scope->topology_key);
  std::vector<std::int32_t> by_domain(domains.id_limit());
  term_set all;
  domain_report found{{.scope = scope, .has_shared_domains = true}};
  for (const auto* each : terms) {
    all.hashes.push_back(model::hash_of(std::get<model::affinity_term>(**each)));
    const auto& tally = counter.by_domain(cluster, *each, scope);
    tally.by_domain().for_each([&](domain_id id, std::int32_t pods) { by_domain[id] += pods; });
    found.total += tally.total();
  }
  std::ranges::sort(all.hashes);
  found.counts.group = std::move(all);
  for (domain_id id = no_domain + 1; id < by_domain.size(); ++id)
    if (by_domain[id] > 0)
      found.counts.shared.push_back({domains.value_of(id), by_domain[id]});
  std::ranges::sort(found.counts.shared, {}, &domain_counts::shared_domain::value);
  return found;
}

domain_counts domain_counts::by_node(pod_set group, std::string topology_key) {
  return {std::move(group), node_scope{std::move(topology_key)}, {}, true};
}

std::int32_t domain_counts::around(const node_table& nodes, const node_info& node) const {
  const auto* value = domain_of(*node.node);
  if (value == nullptr)
    return 0;
  const auto listed = std::ranges::lower_bound(shared, *value, {}, &shared_domain::value);
  if (listed != shared.end() && listed->value == *value)
    return listed->pods;
  if (!has_lone_domains || nodes.rows()[node.row].pods.empty())
    return 0;
  const auto pods = nodes.index<pod_counts>().by_row(nodes, group)[node.row];
  return pods != 0 && scope->admits(*node.node) ? pods : 0;
}

std::int32_t domain_counts::shift(const what_if& difference, const model::node& node) const {
  std::int32_t pods = 0;
  for (const auto* pod : difference.added)
    pods += supposed_share_in(*group, *pod);
  pods -= difference.sum_removed(this, [&](const model::pod& pod) { return supposed_share_in(*group, pod); });
  pods = pods != 0 && scope->admits(node) ? pods : 0;
  for (const auto& [pod, row] : difference.removed_elsewhere) {
    const auto* own = domain_of(node);
    const auto* theirs = domain_of(*row->node);
    if (own != nullptr && theirs != nullptr && *own == *theirs && scope->admits(*row->node))
      pods -= share_in(*group, *pod);
  }
  return pods;
}

std::vector<std::pair<const node_info*, std::int32_t>>
domain_counts::shifts_elsewhere(const what_if& difference, const model::node& node) const {
  std::vector<std::pair<const node_info*, std::int32_t>> shifts;
  std::unordered_map<std::string_view, std::size_t> positions;
  const auto* own = domain_of(node);
  for (const auto& [pod, row] : difference.removed_elsewhere) {
    const auto* theirs = domain_of(*row->node);
    if (theirs == nullptr || (own != nullptr && *own == *theirs) || !scope->admits(*row->node))
      continue;
    const auto [entry, is_new] = positions.try_emplace(*theirs, shifts.size());
    (is_new ? shifts.emplace_back(row, 0) : shifts[entry->second]).second -= share_in(*group, *pod);
  }
  return shifts;
}

std::int32_t domain_counts::shift(const placement_change& what) const {
  const auto difference = [&](auto share) {
    return (what.after ? share(*group, *what.after) : 0) - (what.before ? share(*group, *what.before) : 0);
  };
  const auto counted = difference(share_in);
  return counted != 0 ? counted : difference(supposed_share_in);
}

bool domain_counts::is_redrawn_by(const node_change& what) const {
  const auto place = [&](const model::node_ptr& node) {
    const auto* value = node ? domain_of(*node) : nullptr;
    return value == nullptr ? std::nullopt : std::optional{std::pair{*value, scope->admits(*node)}};
  };
  return place(what.before) != place(what.after);
}

} // namespace usher::plugins
