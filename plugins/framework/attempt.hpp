#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// One Filter or Score plugin that takes part in an attempt.
struct active_plugin {
  std::uint8_t position = 0;                   ///< In the profile's list for that point.
  model::hashed<plugins::signature> signature; ///< It may have none.
};

/// Who looks for victims if no node fits. The coordinator has what no shard has: every node and object.
enum class victim_search : std::uint8_t {
  in_shards,
  groups_in_coordinator, ///< The shards leave it the nodes with members of pod groups.
  by_policy,             ///< They leave it all nodes, and a `preemption_policy` says who may go.
  none,                  ///< That policy lets nobody go.
};

/// What is asked of the nodes. By default it is which one is best, or else why none fits.
struct node_query {
  struct node_points {
    std::string node;
    std::int64_t points = 0;
  };

  std::uint32_t best_nodes = 0;     ///< If above zero, the outcome names so many nodes and chooses none.
  std::uint32_t eviction_plans = 0; ///< How many of those PostFilter should offer.
  bool tries_nominated_first = true;
  std::vector<node_points> extra_points; ///< Added to the plugins' totals. Sorted by node.
  victim_search victims = victim_search::in_shards;
  std::uint32_t members_to_place =
    1; ///< Of the pod's gang, with this one. It weighs the gangs that may be evicted.
};

/// A pod and what PreFilter and PreScore worked out for it: all that a shard needs in order to judge it.
struct attempt {
  model::pod_ptr pod;
  std::vector<active_plugin> filters;
  std::vector<active_plugin> scores;
  plugin_states filter_notes;
  plugin_states score_notes;
  std::optional<std::vector<std::string>> only_nodes; ///< Sorted.
  plugin_set narrowed_by = 0;                         ///< The plugins that set `only_nodes`.
  verdict refusal;                                    ///< If this has not passed, no node is looked at.
  plugin_set refused_by = 0;
  std::string pre_score_error;
  node_query query;
  /// The uids of the nominees and placeholders for which `makes_way_for` is not what their priority says.
  /// Sorted.
  std::vector<std::string> exceptions;

  /// Whether the pod has to leave its room to that nominee or placeholder.
  bool makes_way_for(const model::pod& waiting) const {
    return waiting.uid != pod->uid && (waiting.spec.priority >= pod->spec.priority) !=
                                        std::ranges::binary_search(exceptions, waiting.uid);
  }
  /// Whether only one node can fit, as for the pod of a DaemonSet.
  bool is_pinned() const { return only_nodes && only_nodes->size() == 1; }
  /// Whether a node that fits has nothing to compete with, nor any extender to rank it for.
  bool needs_no_scores() const { return is_pinned() && query.best_nodes == 0; }
  bool tries_nominated_first() const { return !pod->nominated_node.empty() && query.tries_nominated_first; }
};

using attempt_ptr = std::shared_ptr<const attempt>;

} // namespace usher::plugins
