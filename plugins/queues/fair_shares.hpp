#pragma once

#include "usher/plugins/queues/queue_tree.hpp"

namespace usher::plugins {

/// Sets the `claim` and the `share` of every queue. Each resource is divided by itself, level by level, and
/// no queue gets more than its claim.
///
/// 1. Each gets its guarantee, whether it uses that or not.
/// 2. Each gets what it deserves. If these two steps promise more than there is, all get the same part.
/// 3. The rest goes to the queues of the highest priority, by weight, and what they leave to those of the
/// next.
void compute_shares(queue_account& root, const amounts& total, std::size_t resources);

} // namespace usher::plugins
