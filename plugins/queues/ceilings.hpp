#pragma once

#include "usher/plugins/queues/queue_ledger.hpp"

/// The limits on what a job may take, whatever is free: capabilities, others' guarantees, and its queue's
/// share.
namespace usher::plugins {

/// By how much a limit would be passed.
struct excess {
  enum class cause : std::uint8_t {
    capability,
    guarantees, ///< The rest is guaranteed to other queues.
    promises,   ///< The rest is kept for jobs that are admitted, or for the first that waits to be.
  };

  const queue_account* queue = nullptr; ///< Whose limit it is. The root stands for the cluster.
  std::size_t resource = 0;
  amounts::value amount = 0;
  cause why = cause::capability;
};

/// What keeps the job from taking `more`. `own_nomination` is the part of that for which it is nominated.
std::vector<excess> excesses_of(const job& taker, const amounts& more, const amounts& own_nomination,
                                queue_ledger& ledger);

/// It has no number that changes as pods come and go.
std::string excess_text(const excess& over, const job& taker, queue_ledger& ledger);

/// Whether `queue` stays within its share if a job in it or below it takes `more`. Some resource of `more`
/// has to count for the job's queue.
bool is_within_share(const queue_account& queue, const job& taker, const amounts& more,
                     const amounts& own_nomination, queue_ledger& ledger);

} // namespace usher::plugins
