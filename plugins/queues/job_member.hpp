#pragma once

#include "usher/model/pod.hpp"
#include "usher/plugins/queues/amounts.hpp"

#include <boost/intrusive/list_hook.hpp>

namespace usher::plugins {

struct job;
struct claim_users;

/// What pods have in common that fit on the same nodes, and request the same.
struct pod_shape {
  model::pod_ptr example;
  amounts request;
  std::uint64_t hash = 0;
  std::size_t pods = 0;
  bool is_checked = false;              ///< Whether `fits_on` is known.
  std::optional<std::uint32_t> fits_on; ///< The row of a node that would take such a pod if it were empty.
};

/// A pod of a job, as the `queue_ledger` has it. While it is pending it is linked into its job's list.
struct job_member
  : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
  struct place {
    bool is_pending = false;
    bool is_placed = false;
    bool is_nominated = false;
  };

  /// See `claim_charges`.
  struct with_claims {
    std::vector<claim_users*> all;
    std::pair<int, std::uint64_t> rank; ///< Among their users.
    amounts charge;                     ///< The pod's request, and the claims that it is charged with.
    amounts undecided; ///< The part of that which is for requests with choices, of which it gets one.
  };

  model::pod_ptr pod;    ///< Null until it is booked. `owner` and `shape` are set along with it.
  model::pod_ptr latest; ///< It becomes `pod` at the next `refresh`, as `now` becomes `booked`.
  job* owner = nullptr;
  pod_shape* shape = nullptr;
  std::unique_ptr<with_claims> claims; ///< Null if it has no ResourceClaims.
  place now;
  place booked;
  bool is_stale = false;
  bool fits_nowhere = false; ///< It waits, and is gated or too much for any node, even an empty one.

  /// What it counts as in its queue.
  const amounts& charge() const { return claims ? claims->charge : shape->request; }
  /// Whether its queue's use has it already.
  bool counts_as_used() const { return booked.is_placed || booked.is_nominated; }
};

} // namespace usher::plugins
