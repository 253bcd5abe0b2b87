#pragma once

#include "usher/model/base/readings.hpp"
#include "usher/plugins/runtime/profile.hpp"

/// About a scheduler as a whole. The supervisor passes these on to the actors that they concern.
namespace usher::messages {

using namespace std::chrono_literals;

struct queue_settings {
  model::duration initial_backoff = 1s;
  model::duration max_backoff = 10s;
  /// A rejected pod is tried again after this long, even if nothing seems to have changed.
  model::duration max_parked = 5min;
  /// Whether a rejected pod may cut its back-off short while no other pod is ready.
  bool pop_from_backoff = true;
  /// Each such attempt that fails delays the next by this, once a second's worth have been made. So hopeless
  /// pods that keep being woken cannot take a whole core.
  model::duration early_failure_cost = 5ms;
};

/// Go on under these. Bindings under way are finished under the old ones, and every other pod is tried again.
/// Nothing is scheduled until the kinds that the new profiles add have been listed. The cluster has to be
/// keeping the parts of objects that they read: see `check_decoding`.
/// One without profiles changes nothing, and is answered with an error.
struct reconfigure {
  plugins::profiles_ptr profiles;
  queue_settings queue;
  std::size_t bind_window = 0; ///< 0 keeps the one in force.
};

/// Stop deciding, give bindings a few seconds to finish, and release the Lease. Then write the Events that
/// are left, for as long as the server takes them, and exit normally.
struct shut_down {};

/// Answered with model::readings.
struct measure {};

struct check_health {};

struct health {
  /// The cycle counts as stuck once an actor has owed an answer for this long.
  static constexpr model::duration stuck_after = std::chrono::seconds{30};

  bool is_synced = false; ///< It has all its lists, or is not meant to have them yet.
  bool is_stopping = false;
  std::optional<model::instant> waiting_since; ///< Of the cycle's oldest unanswered question to an actor.
  std::optional<model::instant> lease_ends;    ///< While it leads.
  std::optional<model::instant> listed_at;     ///< When a list that it waits for last made progress.
  model::resource_set stale;                   ///< The kinds whose watches may be out of date.
  std::vector<std::string> unlisted; ///< The kinds whose lists it lacks, such as `replicasets.apps`.
};

struct list_pods {};

/// Those that are pending or take room, whichever scheduler they name. A standby lists none.
struct pod_list {
  std::vector<model::pod_ptr> pods;
};

} // namespace usher::messages
