#pragma once

#include "usher/scheduling/gangs/gang_trial.hpp"

namespace usher::scheduling {

/// How a gang's cycle has ended.
struct gang_outcome {
  enum class ending : std::uint8_t {
    placed,         ///< The assigned members are to be bound.
    preempts,       ///< The assigned members are to be nominated, and their victims evicted.
    awaits_victims, ///< The assigned members are to be nominated. Their victims are leaving already.
    unplaced,       ///< It holds nothing. The assigned members only show how far it got.
  };

  /// What has kept a member out in any of the trials, and so may wake it.
  struct blocker {
    plugins::unschedulable_plugins blockers;
    plugins::plugin_states notes;
    /// The first effects that PostFilter has asked for, such as to free a claim that ties the member to one
    /// domain.
    plugins::effects post_filter_effects;
  };
  using blocker_map = std::unordered_map<model::pod_uid, blocker>;

  gang_outcome::ending how = ending::unplaced;
  plugins::confinement within;
  std::size_t domains = 1; ///< How many it had to choose from.
  gang_assignment members;
  blocker_map blockers;
  std::string resource_gap;
  std::string error;          ///< Of a PlacementScore plugin.
  bool has_resources = false; ///< See `gang_plugin::note`.
  bool is_unfinished = false; ///< Some member has been refused before every node was judged.

  /// Whether it is `unplaced`, and more free room may be all that it lacks. Not so if an extender, its
  /// queue's ceiling, Reserve or Permit has turned a member away.
  bool lacks_room(const plugins::profile& profile) const;
};

} // namespace usher::scheduling
