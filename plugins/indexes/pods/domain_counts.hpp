#pragma once

#include "usher/plugins/framework/node_points.hpp"
#include "usher/plugins/indexes/pods/domain_tally.hpp"
#include "usher/plugins/indexes/pods/pod_matcher.hpp"

namespace usher::plugins {

/// How many pods of a group each node has in its domain, in the form that travels to the shards.
///
/// A domain with several nodes may span shards, so the coordinator sends its count. For a domain with one
/// node it sends nothing, as that node's shard can count for itself. So this is small whether the key is a
/// zone or a host, however many pods there are.
struct domain_counts {
  struct shared_domain {
    std::string value;
    std::int32_t pods = 0;
  };

  pod_set group;
  shared_scope scope;
  std::vector<shared_domain> shared; ///< Sorted, and without those that have no such pod.
  bool has_lone_domains = false;
  bool has_shared_domains = false; ///< With or without such pods.

  /// Takes each node with the label as a domain of its own, whatever its value.
  static domain_counts by_node(pod_set group, std::string topology_key);

  /// The node's value of the topology key, or null.
  const std::string* domain_of(const model::node& node) const {
    return find_label(node.labels, scope->topology_key);
  }

  /// The count in the node's domain as `nodes` has it, or 0 if it has no domain.
  std::int32_t around(const node_table& nodes, const node_info& node) const;

  /// What has to be added to `around` for a node that is not as the table has it.
  std::int32_t shift(const what_if& difference, const model::node& node) const;
  /// The other domains that lose pods of the group in that case: a node of each, and its shift.
  std::vector<std::pair<const node_info*, std::int32_t>> shifts_elsewhere(const what_if& difference,
                                                                          const model::node& node) const;
  /// By how much a change to a placed pod moves some count, or the shift of some node.
  std::int32_t shift(const placement_change& what) const;
  /// Whether the change moves a node into, out of or between the domains.
  bool is_redrawn_by(const node_change& what) const;
};

/// The counts, and what only the coordinator can know about them.
struct domain_report {
  domain_counts counts;
  std::int32_t total = 0;
  std::size_t domains = 0; ///< Those without such a pod too.
  lowest_counts lowest;
};

/// `cluster` has every node.
domain_report count_by_domain(const node_table& cluster, const pod_set& group, const shared_scope& scope);

/// The pods that carry any of these terms, as one. It lists every domain that has such a pod, so judging a
/// node takes no longer however many terms there are.
domain_report count_together(const node_table& cluster, std::span<const pod_set* const> terms,
                             const shared_scope& scope);

} // namespace usher::plugins
