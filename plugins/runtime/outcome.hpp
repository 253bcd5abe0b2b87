#pragma once

#include "usher/plugins/runtime/prepare_attempt.hpp"

namespace usher::plugins {

/// A node that fits.
struct candidate {
  std::string node;
  std::uint64_t last_chosen = 0;
  std::int64_t total = 0;
  std::vector<points> scores; ///< By position in `attempt::scores`. The engine fills it only to gather them.
  plugin_states choices;

  /// The higher total wins, then the node that was chosen longest ago, then the first name.
  bool beats(const candidate& other) const;
};

/// The results of `post_filter_plugin::search`. A plugin has up to one for each shard.
using search_findings = std::vector<plugin_states::entry>;

/// Why no node fits. Each shard makes one for its own nodes.
struct diagnosis {
  struct reason_count {
    std::string reason;
    std::uint64_t nodes = 0;
  };

  std::vector<reason_count> reasons; ///< Sorted by reason.
  unschedulable_plugins rejected_by;
  search_findings findings;

  void count(const verdict& rejection, plugin_set plugins, std::uint64_t nodes);
  void merge(const diagnosis& other);
  /// `3 Insufficient cpu, 1 …`, in kube-scheduler's order.
  std::string tally() const;
};

/// `0/<nodes> nodes are available: <body>.`
std::string none_available(std::size_t nodes, const std::string& body);

struct attempt_error {
  std::string message;
};

/// The outcome for a query that asks for `best_nodes`, if any node fits.
struct best_nodes {
  std::vector<candidate> nodes; ///< The best comes first. They have their totals, and no choices.
  std::uint64_t feasible = 0;   ///< How many nodes were found to fit.
  bool is_nominated = false;    ///< It has only the pod's nominated node, as no other has been looked at.

  static best_nodes of(std::vector<candidate> some, std::size_t most, std::uint64_t feasible);
  static best_nodes nominated(std::string node) { return {{{.node = std::move(node)}}, 1, true}; }
};

using outcome = std::variant<candidate, diagnosis, attempt_error, best_nodes>;

/// Runs each PostFilter plugin's `search`.
search_findings search_nodes(const profile& profile, const attempt& attempt, const node_table& nodes,
                             std::span<const node_info* const> resolvable);

/// Whether some plugin of the attempt normalises by all scores, or its query has extra points.
bool needs_all_scores(const profile& profile, const attempt& attempt);

/// The error for a normalised score outside 0 to 100.
attempt_error score_out_of_range(const std::string& plugin);

/// Turns the raw `scores` of every node that fits into normalised ones, and adds up the totals. The nodes
/// must be sorted by name.
std::optional<attempt_error> normalize_scores(const profile& profile, const attempt& attempt,
                                              std::span<candidate> feasible);

} // namespace usher::plugins
