#include "usher/plugins/indexes/pods/pod_counts.hpp"

#include "usher/plugins/indexes/pods/pods_by_labels.hpp"
#include "usher/plugins/indexes/pods/selector_scanner.hpp"

namespace usher::plugins {
namespace {

using model::affinity_term;

/// Selects at least the pods that the term applies to, whatever labels their namespaces have.
pod_query widest_query(const affinity_term& term) {
  return {term.namespaces, term.namespace_selector.has_value(), *term.selector};
}

/// What has an entry for every row ages the counts faster, which bounds the memory of a generation.
std::size_t weight_of_column(const node_table& nodes) {
  return 1 + nodes.rows().size() / 256;
}

/// The same for what has an entry for every block.
std::size_t weight_of_summaries(const node_table& nodes) {
  return nodes.present().leaves() / 16;
}

} // namespace

// -- Questions ----------------------------------------------------------------------------------------------

const sparse_counts& pod_counts::by_row(const node_table& nodes, const pod_set& group) {
  sweep_if_due();
  return tally_of(nodes, group).by_row.pods;
}

const pod_counts::row_counts& pod_counts::by_block(const node_table& nodes, const pod_set& group) {
  sweep_if_due();
  auto& counts = tally_of(nodes, group).by_row;
  if (counts.summaries.empty())
    age_ += weight_of_summaries(nodes);
  counts.summaries.refresh(nodes.present().leaves(), [&](leaf_id leaf) {
    std::array<std::int32_t, leaf_rows> pods;
    counts.pods.copy_to(pods, leaf * leaf_rows);
    return extent_over(whole_leaf, [&](std::uint32_t i) { return pods[i]; });
  });
  return counts;
}

const domain_tally& pod_counts::by_domain(const node_table& nodes, const pod_set& group,
                                          const shared_scope& scope) {
  sweep_if_due();
  auto& counts = tally_of(nodes, group);
  const auto& admitted = eligible_for(nodes, scope);
  return counts.by_scope.get(scope, [&] { return domain_tally{admitted, counts.by_row.pods}; });
}

eligible_nodes& pod_counts::eligible_for(const node_table& nodes, const shared_scope& scope) {
  const auto& domains = topology_of(nodes, scope->topology_key);
  return eligible_.get(scope, [&] {
    const auto age = std::exchange(age_, 0); // So that the scanner's pin drops nothing that the caller holds.
    eligible_nodes eligible{scope, domains};
    selector_scanner selected{nodes};
    selected.require(scope->node_selector, 1);
    selected.require(scope->affinity.required, 1); // If it declines, more rows are looked at.
    selected.for_each_passed([&](row_id row) { eligible.enter(nodes.rows()[row]); });
    age_ += age + weight_of_column(nodes);
    return eligible;
  });
}

topology& pod_counts::topology_of(const node_table& nodes, const std::string& key) {
  return topologies_.get(key, [&] {
    age_ += weight_of_column(nodes);
    return topology{key, nodes.rows()};
  });
}

pod_counts::tally& pod_counts::tally_of(const node_table& nodes, const pod_set& group) {
  if (const auto* term = std::get_if<affinity_term>(&*group)) {
    const auto found = terms_.find(*term);
    return found == terms_.end() ? nobody_ : found->second;
  }
  const auto& query = std::get<pod_query>(*group);
  const auto known = queries_.size();
  auto& counts = queries_.get(group, [&] {
    return tally{group, {nodes.index<pods_by_labels>().count_by_row(query)}};
  });
  if (queries_.size() > known) {
    ++age_;
    queries_by_label_.add(&counts, query);
  }
  return counts;
}

pod_counts::term_list pod_counts::terms_near(const model::pod& pod) const {
  term_list found;
  for (const auto* each : terms_by_label_.candidates_for(pod))
    found.push_back(&each->group);
  std::sort(found.begin(), found.end(), [](const auto* a, const auto* b) { return a->hash() < b->hash(); });
  return found;
}

std::size_t pod_counts::size() const {
  return queries_.size() + terms_.size() + eligible_.size() + topologies_.size();
}

// -- Upkeep -------------------------------------------------------------------------------------------------

void pod_counts::tally::add_to_domains(row_id row, std::int32_t pods) {
  by_scope.for_each([&](domain_tally& domains) { domains.add(row, pods); });
}

void pod_counts::tally::add(row_id row, std::int32_t pods) {
  by_row.pods.add(row, pods);
  by_row.summaries.touch(row);
  add_to_domains(row, pods);
}

template <class Visitor>
void pod_counts::for_each_query(const model::pod& pod, Visitor visit) {
  for (auto* counts : queries_by_label_.candidates_for(pod))
    if (share_in(*counts->group, pod) > 0)
      visit(*counts);
}

void pod_counts::count_in_queries(row_id row, const model::pod& pod, std::int32_t step) {
  ++age_;
  sweep_if_due();
  for_each_query(pod, [&](tally& counts) { counts.add(row, step); });
}

void pod_counts::pod_added(const node_info& row, const placed_pod& placed) {
  count_in_queries(row.row, *placed.pod, 1);
  for (const auto& term : placed.pod->spec.affinity_terms) {
    if (!term.selector)
      continue;
    const auto [entry, is_new] = terms_.try_emplace(term);
    if (is_new) {
      entry->second.group = term;
      terms_by_label_.add(&entry->second, widest_query(term));
    }
    entry->second.add(row.row, 1);
  }
}

void pod_counts::pod_removed(const node_info& row, const placed_pod& placed) {
  count_in_queries(row.row, *placed.pod, -1);
  for (const auto& term : placed.pod->spec.affinity_terms) {
    const auto entry = terms_.find(term);
    if (entry == terms_.end())
      continue;
    entry->second.add(row.row, -1);
    if (entry->second.by_row.pods.size() == 0) {
      terms_by_label_.remove(&entry->second);
      terms_.erase(entry);
    }
  }
}

void pod_counts::node_changed(const node_info& row, const model::node* before) {
  rows_ = std::max<std::size_t>(rows_, row.row + 1);
  if (topologies_.size() == 0 || (before != nullptr && row.node && before->labels == row.node->labels &&
                                  before->taints == row.node->taints))
    return;
  const auto move_pods = [&](std::int32_t step) {
    for (const auto& placed : row.pods) {
      for_each_query(*placed.pod, [&](tally& counts) { counts.add_to_domains(row.row, step); });
      for (const auto& term : placed.pod->spec.affinity_terms)
        if (const auto found = terms_.find(term); found != terms_.end())
          found->second.add_to_domains(row.row, step);
    }
  };
  move_pods(-1);
  eligible_.for_each([&](eligible_nodes& each) { each.leave(row.row); });
  topologies_.for_each([&](topology& each) { each.update(row); });
  eligible_.for_each([&](eligible_nodes& each) { each.enter(row); });
  move_pods(1);
}

void pod_counts::sweep_if_due() {
  if (age_ < generation + rows_ || pins_ > 0)
    return;
  age_ = 0;
  queries_.sweep([&](tally& counts) { queries_by_label_.remove(&counts); });
  queries_.for_each([](tally& counts) { counts.by_scope.sweep(); });
  for (auto& [key, counts] : terms_)
    counts.by_scope.sweep();
  nobody_.by_scope.sweep();
  eligible_.sweep();
  topologies_.sweep();
}

} // namespace usher::plugins
