#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// One Filter or Score plugin that takes part in an attempt.
struct active_plugin {
  std::uint8_t position = 0;                   ///< In the profile's list for that point.
  model::hashed<plugins::signature> signature; ///< It may have none.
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

  /// Whether only one node can fit, as for the pod of a DaemonSet.
  bool is_pinned() const { return only_nodes && only_nodes->size() == 1; }
  /// Whether a node that fits has nothing to compete with, nor any extender to rank it for.
  bool needs_no_scores() const { return is_pinned() && query.best_nodes == 0; }
  bool tries_nominated_first() const { return !pod->nominated_node.empty() && query.tries_nominated_first; }
};

using attempt_ptr = std::shared_ptr<const attempt>;

} // namespace usher::plugins
