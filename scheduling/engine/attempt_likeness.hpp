#pragma once

#include "usher/plugins/framework/attempt.hpp"
#include "usher/plugins/runtime/profile.hpp"

/// When the answers for one attempt hold for another.
namespace usher::scheduling {

/// Empty unless the rule goes only by counts of placed pods: see `filter_plugin::filter_counts`.
plugins::count_list filter_counts(const plugins::profile& profile, const plugins::attempt& attempt,
                                  const plugins::active_plugin& filter);
plugins::count_list score_counts(const plugins::profile& profile, const plugins::attempt& attempt,
                                 const plugins::active_plugin& score);

/// Those of all its rules.
plugins::count_list all_counts(const plugins::profile& profile, const plugins::attempt& attempt);

/// Whether the coordinator may judge a node for it. A search for volumes or devices is too slow there.
bool is_quick_to_judge(const plugins::attempt& attempt);

struct attempt_likeness {
  struct key {
    std::uint64_t hash = 0;
    /// Set if some rule has no signature, and so may read all of it. A list keeps its pod alive.
    const model::pod* pod = nullptr;
    bool operator==(const key&) const = default;
  };

  key exact; ///< Attempts with the same one get the same answer from each node.
  key shape; ///< Attempts with the same one differ only in their counts, as spread replicas do.
  bool has_counts = false;
  /// Whether its nodes fall into classes that stay alike whatever the counts: see `class_shortlist`.
  bool has_classes = false;

  /// Nothing for an attempt that no list can serve.
  static std::optional<attempt_likeness> of(const plugins::profile& profile, const plugins::attempt& attempt);
};

} // namespace usher::scheduling
