#pragma once

#include "usher/plugins/indexes/pods/pod_counts.hpp"

namespace usher::scheduling {

/// A spread constraint, a required term of pod affinity, or any of anti-affinity, that some pods carry. A
/// filter asks it only when one of those is placed, so the move of any pod that it counts may make it false.
struct pod_rule {
  enum class kind : std::uint8_t { spread, affinity, anti_affinity };

  kind type = kind::spread;
  plugins::pod_set counted;
  plugins::shared_scope nodes;
  bool is_hard = true;
  std::int32_t max_skew = 1; ///< These two are a constraint's.
  std::int32_t min_domains = 1;
  plugins::pod_set carriers;    ///< These two are a term's.
  bool counts_carriers = false; ///< Whether those are among the `counted`.

  /// These two are good for as long as the table's `pod_counts` are pinned.
  const plugins::domain_tally& tally(const plugins::node_table& cluster) const {
    return cluster.index<plugins::pod_counts>().by_domain(cluster, counted, nodes);
  }
  const plugins::eligible_nodes& eligible(const plugins::node_table& cluster) const {
    return cluster.index<plugins::pod_counts>().eligible_for(cluster, nodes);
  }
  bool counts(const model::pod& pod) const { return share_in(*counted, pod) > 0; }
  /// Such as `the spread of app=web in shop over topology.kubernetes.io/zone`.
  std::string text() const;
};

using rule_ptr = std::shared_ptr<const pod_rule>;

/// `no_domain` for a node that is not taken into account.
inline plugins::domain_id domain_among(const plugins::eligible_nodes& nodes, plugins::row_id row) {
  return nodes.admits(row) ? nodes.domains().domain_of(row) : plugins::no_domain;
}

/// How many domains of a spread constraint have each number of pods.
class skew_counts {
public:
  skew_counts(const pod_rule& rule, const plugins::node_table& cluster);

  /// One of the domains that have so many pods gains `step` more.
  void shift(std::int32_t pods, std::int32_t step);

  std::int32_t lowest() const { return domains_.empty() ? 0 : domains_.begin()->first; }
  std::int32_t skew() const { return domains_.empty() ? 0 : domains_.rbegin()->first - lowest(); }
  /// By how much each pair of domains is further apart than `maxSkew`, added up. It is 0 if the constraint
  /// holds. Unlike the skew, it falls with each move that brings that nearer.
  std::int64_t excess() const;
  /// The most pods that a domain may have, if taking one from a domain with `pods` is to lower the excess.
  /// Negative if no move from there does.
  std::int32_t fullest_useful_target(std::int32_t pods) const;
  /// By how much the best such move lowers it.
  std::int64_t best_gain_from(std::int32_t pods) const;

private:
  std::int64_t gain(std::int32_t from, std::int32_t to) const;

  std::int32_t max_skew_;
  boost::container::flat_map<std::int32_t, std::int64_t> domains_;
};

} // namespace usher::scheduling
