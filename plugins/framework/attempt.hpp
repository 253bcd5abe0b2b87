#pragma once

#include "usher/plugins/framework/profile.hpp"
#include "usher/plugins/framework/stopwatch.hpp"

namespace usher::plugins {

/// One Filter or Score plugin that takes part in an attempt.
struct stage {
  std::uint8_t position = 0; ///< In the profile's list for that point.
  std::optional<plugins::signature> signature;
};

/// How extenders bear on an attempt. See plugins/extenders/consultation.hpp.
struct counsel {
  struct bonus {
    std::string node;
    std::int64_t points = 0;
  };

  std::uint32_t sample = 0;         ///< If above zero, the outcome names so many nodes and chooses none.
  std::uint32_t eviction_plans = 0; ///< How many of those PostFilter should offer.
  bool tries_nominated_first = true;
  std::vector<bonus> bonuses; ///< Added to the totals. Sorted by node.
};

/// A pod and what PreFilter and PreScore worked out for it: all that a shard needs in order to judge it.
struct attempt {
  model::pod_ptr pod;
  std::vector<stage> filters;
  std::vector<stage> scores;
  plugin_states filter_notes;
  plugin_states score_notes;
  std::optional<std::vector<std::string>> only_nodes; ///< Sorted.
  plugin_set narrowed_by = 0;                         ///< The plugins that set `only_nodes`.
  verdict refusal;                                    ///< If this has not passed, no node is looked at.
  plugin_set refused_by = 0;
  std::string pre_score_error;
  plugins::counsel counsel;

  bool tries_nominated_first() const { return !pod->nominated_node.empty() && counsel.tries_nominated_first; }
};

using attempt_ptr = std::shared_ptr<const attempt>;

/// Runs PreFilter, so that nodes can be filtered but not scored.
attempt prepare_to_filter(const profile& rules, model::pod_ptr pod, const node_table& cluster,
                          stopwatch& timer = stopwatch::none());
/// Runs PreFilter and PreScore.
attempt prepare(const profile& rules, model::pod_ptr pod, const node_table& cluster,
                stopwatch& timer = stopwatch::none());

/// Why the nodes outside `only_nodes` do not fit.
verdict narrowing_verdict(const profile& rules, const attempt& plan);

/// What each filter would use on a node that passed.
plugin_states choose_on(const profile& rules, const attempt& plan, const node_table& nodes,
                        const node_info& node);

/// `running <point> plugin "<name>": <problem>`
std::string plugin_error(std::string_view point, std::string_view plugin, std::string_view problem);
/// The same for Filter, where kube-scheduler words it differently.
std::string filter_error(std::string_view plugin, const verdict& problem);

} // namespace usher::plugins
