#pragma once

#include "usher/plugins/queues/queue_ledger.hpp"

namespace usher::plugins {

/// Goes through the queue's waiting groups by priority and age, and admits each whose `need` fits under its
/// ceiling beside what the admitted jobs of its priority and above are charged. The others get a `refusal`.
///
/// What is free plays no part, since an admitted job may reclaim. The first group that could fit some day
/// keeps later ones of its priority from what it lacks, so a stream of small jobs cannot starve it.
void admit_jobs(const queue_account& queue, queue_ledger& ledger);

/// Why no job of this queue may start. Empty if they may.
std::string why_closed(const job& waiting, queue_ledger& ledger);

/// Takes back the admission of a job that has not started, and that a ceiling has since become too low for.
void review_admission(job& admitted, queue_ledger& ledger);

} // namespace usher::plugins
