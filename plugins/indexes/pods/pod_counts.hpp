#pragma once

#include "usher/plugins/indexes/pods/domain_tally.hpp"
#include "usher/plugins/indexes/pods/expiring_map.hpp"
#include "usher/plugins/indexes/pods/query_index.hpp"

namespace usher::plugins {

/// Counts of placed pods by group, row and domain, kept up as pods and nodes come and go. A pod that is
/// placed touches only the groups that it belongs to.
///
/// A query is counted from when it is first asked about, and an affinity term for as long as a placed pod
/// carries it. What has not been asked about for a whole generation of changes is dropped. So a result stays
/// valid until the table changes, or until thousands of other questions have been asked without a `pin`.
class pod_counts final : public table_index {
public:
  /// How many pods have to come or go, or new counts be made, in a generation. Each row adds one more.
  static constexpr std::size_t generation = 1 << 14;

  /// Nothing is dropped while one of these lives.
  class pin {
  public:
    explicit pin(pod_counts& counter) : counter_(counter) {
      counter_.sweep_if_due();
      ++counter_.pins_;
    }
    pin(const pin&) = delete;
    ~pin() { --counter_.pins_; }

  private:
    pod_counts& counter_;
  };

  struct row_counts {
    sparse_counts pods;
    block_summaries<extent<std::int32_t>> summaries;
  };

  /// `nodes` is the table that this is an index of.
  const sparse_counts& by_row(const node_table& nodes, const pod_set& group);
  /// The same, with the summaries brought up to date.
  const row_counts& by_block(const node_table& nodes, const pod_set& group);
  const domain_tally& by_domain(const node_table& nodes, const pod_set& group, const shared_scope& scope);
  eligible_nodes& eligible_for(const node_table& nodes, const shared_scope& scope);
  topology& topology_of(const node_table& nodes, const std::string& key);

  /// The distinct terms of placed pods that may apply to this one, in an order that depends on nothing else.
  /// Each set is the pods that carry one.
  using term_list = boost::container::small_vector<const pod_set*, 8>;
  term_list terms_near(const model::pod& pod) const;

  /// How many queries, terms, sets of eligible nodes and topologies are kept up.
  std::size_t size() const;

  void node_changed(const node_info& row, const model::node* before) override;
  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;

private:
  struct tally {
    pod_set group;
    row_counts by_row;
    expiring_map<shared_scope, domain_tally> by_scope;

    void add(row_id row, std::int32_t pods);
    void add_to_domains(row_id row, std::int32_t pods);
  };

  struct term_hash {
    std::size_t operator()(const model::affinity_term& term) const { return model::hash_of(term); }
  };

  tally& tally_of(const node_table& nodes, const pod_set& group);
  /// Calls `visit` for the tally of each query that counts the pod.
  template <class Visitor>
  void for_each_query(const model::pod& pod, Visitor visit);
  void count_in_queries(row_id row, const model::pod& pod, std::int32_t step);
  void sweep_if_due();

  expiring_map<pod_set, tally> queries_;
  query_index<tally> queries_by_label_;
  std::unordered_map<model::affinity_term, tally, term_hash> terms_;
  query_index<const tally> terms_by_label_;
  tally nobody_; ///< For a term that no pod here carries.

  // Asking for a domain tally asks for its eligible nodes, and those for their topology. So none outlives the
  // next.
  expiring_map<shared_scope, eligible_nodes> eligible_;
  expiring_map<std::string, topology> topologies_;
  std::size_t age_ = 0;
  std::size_t rows_ = 0;
  std::size_t pins_ = 0;
};

} // namespace usher::plugins
