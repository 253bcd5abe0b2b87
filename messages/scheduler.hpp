#pragma once

#include "usher/messages/queue.hpp"
#include "usher/model/readings.hpp"

#include <bitset>

/// About a scheduler as a whole. The supervisor passes these on to the actors that they concern.
namespace usher::messages {

/// Until this, the coordinator only keeps up with the cluster.
struct start_leading {
  bool after_catch_up = false;
};

/// Answered with `idle` once the first lists are in, and those of any catching up.
struct await_lists {};

/// Go on under these. Bindings under way are finished under the old ones, and every other pod is tried again.
/// The cluster has to be keeping what the new profiles read: see `check_decoding`.
struct reconfigure {
  plugins::profiles_ptr profiles;
  queue_settings queue;
  std::size_t bind_window = 0;
};

/// From an extender's line to the coordinator.
struct extender_answered {
  std::uint64_t consultation = 0;
  std::size_t extender = 0;
  plugins::extender_reply reply;
};

/// Decide nothing more. Bindings under way are finished.
struct stop_deciding {};
/// Send no new bind. Answered with `idle` once none that was sent can still commit.
struct wind_down {};
/// Stop deciding, give bindings a few seconds to finish, and release the Lease. Then write the Events that
/// are left, for as long as the server takes them, and exit normally.
struct shut_down {};

// -- From the admin actor, which has one of each outstanding
// --------------------------------------------------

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
  std::bitset<model::resource_count> stale;    ///< By model::resource: the watches that may be out of date.
};

struct list_pods {};

/// Those that are pending or take room, whichever scheduler they name. A standby lists none.
struct pod_list {
  std::vector<model::pod_ptr> pods;
};

// -- To the admin actor
// --------------------------------------------------------------------------------------

/// What only the program knows. It replaces the one before.
struct process_facts {
  std::string configuration; ///< As /configz shows it.
  model::readings readings;
};

} // namespace usher::messages
