#pragma once

#include "usher/model/lease.hpp"
#include "usher/model/write.hpp"

/// Between the elector, the keeper of the Lease, and whoever depends on leading.
///
/// Two schedulers never write at once. A leader counts its term from when it *sent* its last renewal, and a
/// standby from when it *saw* that renewal, which is later. Each goes by its own monotonic clock. The
/// leader's permit ends some seconds before its term, and needs no message to end, so a frozen leader wakes
/// without it. A successor decides nothing until its watch has come as far as the `handover` says, or else as
/// far as a consistent read shows.
///
/// A write tells the server to abandon it when the term ends. That may be too soon for slow webhooks, so when
/// a write is slow the leader asks for longer terms, and the client tries that write again under them. No
/// renewal ends a term sooner than an earlier one had it end.
namespace usher::messages {

/// One is outstanding at a time.
struct lease_request {
  /// Applies only to that resourceVersion. Without it, the request is a consistent read.
  std::optional<model::lease> write;
  model::duration limit{};
  std::string event; ///< If the write succeeds and this is not empty, it is recorded as an Event.
};

struct lease_reply {
  model::write_result result;
  model::lease lease; ///< If it succeeded.
};

/// From the watch, which may lag or fail. So it is only a reason to look.
struct lease_changed {
  std::string holder;
};

enum class standing : std::uint8_t {
  undecided, ///< The first round is not over.
  standing_by,
  leading,
  deposed,  ///< For good: a process leads only once.
  resigned, ///< Likewise.
};

/// Orders the leaders of one Lease.
struct leader_term {
  std::string lease_id;    ///< The Lease's name and uid.
  std::int64_t number = 0; ///< Its count of transitions.
};

/// Sent whenever it changes, and so after each renewal.
struct leadership {
  messages::standing standing = standing::undecided;
  model::write_permit permit = model::write_permit::none();
  /// False if the Lease was free when first seen, and has stayed so until we took it. Then nobody has written
  /// anything since the first `leadership`.
  bool had_rival = true;
  leader_term term;
  std::optional<model::handover> handover; ///< From the leader before.
};

/// Until this the elector only looks on, so that a scheduler which cannot read the cluster keeps no other
/// out.
struct contend {};

/// From the client: writes are slow, and may each need so long.
struct slow_writes {
  model::duration needed{};
};

/// The scheduler has been seen to work. After the first of these, the elector claims and renews only until
/// the time of the latest. So an elector on a thread of its own does not keep the Lease for a stuck
/// scheduler.
struct confirm_alive {
  model::instant until;
};

/// Stop contending, and give the Lease up if we hold it. The sender must have stopped writing.
struct resign {
  std::optional<model::handover> handover;
};

} // namespace usher::messages
