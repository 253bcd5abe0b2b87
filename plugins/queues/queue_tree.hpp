#pragma once

#include "usher/plugins/queues/resource_numbers.hpp"

#include <map>

namespace usher::plugins {

/// What one job counts for in its queue and in those above.
struct job_entry {
  std::int32_t priority = 0;
  amounts allocated; ///< To its pods on nodes that are not terminating.
  amounts leaving;   ///< To the terminating ones.
  amounts nominated;
  amounts demand;   ///< What it would use if there were room.
  amounts charged;  ///< Its minimum, once it is admitted. Later jobs are admitted beside that.
  amounts promised; ///< The part of that which it has yet to use.
};

/// Where a queue stands among its siblings. Lower goes first.
using queue_turn = std::tuple<bool, std::int64_t, double, amounts::value>;

/// A Queue, with the sums over the jobs in it and below it.
struct queue_account {
  struct by_priority {
    std::size_t jobs = 0;
    amounts charged;
    amounts promised;
  };

  std::string name;
  model::queue_terms terms;
  /// Why no job in it is admitted, as in `is not open`. Empty if they may be.
  std::string problem;
  queue_account* parent = nullptr;
  std::vector<queue_account*> children; ///< By name.

  std::vector<std::pair<std::size_t, amounts::value>> capability; ///< By the number of the resource.
  amounts guarantee; ///< These two are at least the sums over its children.
  amounts deserved;
  bool has_guarantee = false;

  amounts allocated;
  amounts leaving;
  amounts nominated;
  amounts demand;
  std::map<std::int32_t, by_priority> priorities;

  amounts claim;                          ///< Its demand, within its guarantee and its capability.
  std::vector<double> share;              ///< See `compute_shares`.
  mutable std::optional<queue_turn> turn; ///< Remembered until any of the above changes.

  double share_of(std::size_t resource) const { return resource < share.size() ? share[resource] : 0; }
  /// Whether so much is more than its share, by more than an error of rounding.
  bool exceeds_share(std::size_t resource, amounts::value amount) const {
    return static_cast<double>(amount) > share_of(resource) * (1 + 1e-9) + 1e-9;
  }
  /// Whether it is that one, or below it.
  bool is_under(const queue_account& other) const;
  /// The sum over the jobs of this priority and above.
  amounts sum_from(std::int32_t priority, amounts by_priority::*part) const;
  /// Adds a job to it and to those above it, or with a negative sign takes the job off again.
  void book(const job_entry& entry, int sign);
};

/// The Queues of a cluster, with `root` and `default`, which need no objects. One whose parent is missing, or
/// that is its own ancestor, has a `problem` and counts as a child of the root.
class queue_tree {
public:
  static constexpr std::size_t most_levels = 16;

  queue_tree() = default;
  queue_tree(const object_table& objects, resource_numbers& numbers);

  /// Why the Queues may not be read. Empty if they may.
  const std::string& why_unknown() const { return why_unknown_; }
  queue_account& root() { return accounts_.find(model::root_queue)->second; }
  /// Null if there is none.
  queue_account* find(std::string_view name);
  std::map<std::string, queue_account, std::less<>>& all() { return accounts_; }

  /// Whether the queue's share of this resource decides its turn and what is reclaimed. For a queue with a
  /// `deserved`, only the resources do that some `deserved` names.
  bool counts_for(const queue_account& queue, std::size_t resource) const {
    return resource != resource_numbers::pods &&
           (queue.terms.deserved.empty() || deserved_names_[resource] > 0);
  }

private:
  void link(queue_account& queue);
  void sum_up(queue_account& queue, const std::string& inherited_problem);

  std::map<std::string, queue_account, std::less<>> accounts_;
  amounts deserved_names_;
  std::string why_unknown_;
};

} // namespace usher::plugins
