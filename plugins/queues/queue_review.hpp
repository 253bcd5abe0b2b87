#pragma once

#include "usher/plugins/queues/queue_ledger.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

/// Finds the jobs that a change to the queues has helped. No queueing hint could, as that depends on sums
/// over the whole cluster.
class queue_review final : public table_index {
public:
  /// The job's pods have been turned away at admission, with this message.
  void note_held_back(const job& waiting, const std::string& message) {
    seen_[waiting.key].held_back = message;
  }
  /// A ceiling has kept the job from taking `more`, beside what it has on nodes.
  void note_over_ceiling(const job& waiting, const amounts& more);

  bool is_due(const queue_ledger& ledger) const { return ledger.edition() != edition_; }
  /// Admits what can be. The table must have no tentative change. `refresh` refreshes the ledger.
  policy_news run(queue_ledger& ledger, const std::function<void()>& refresh);

private:
  struct last_seen {
    std::optional<std::string> held_back;
    std::vector<amounts> over_ceiling; ///< What the job would have had in all.
    bool could_reclaim = false;
    std::size_t jobs_above =
      0; ///< More important ones that wait in its queue, and may keep it from reclaiming.
    std::tuple<bool, bool, std::string> admission;
  };

  static bool is_under_ceiling(const job& waiting, last_seen& seen, queue_ledger& ledger);

  std::unordered_map<model::object_key, last_seen> seen_;
  std::set<std::string> borrowers_;
  std::uint64_t edition_ = 0;
  std::uint64_t terms_edition_ = 0;
  amounts offered_;
};

/// Why the job's pods get no turn. Empty if they do.
std::string why_held_back(const job& waiting, queue_ledger& ledger);

} // namespace usher::plugins
