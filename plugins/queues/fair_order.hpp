#pragma once

#include "usher/plugins/queues/queue_ledger.hpp"
#include "usher/plugins/runtime/policies.hpp"

namespace usher::plugins {

/// Where a job stands among those of its queue. Lower goes first: by priority, then one that is below its
/// minimum, then the lower dominant share, which is its largest part of any one resource, and then by age.
using job_turn = std::tuple<std::int64_t, bool, double, std::pair<std::int64_t, std::uint64_t>>;
job_turn turn_of(const job& waiting, const queue_ledger& ledger);

/// Chooses a queue level by level, and then one of its jobs. Queues below their share go first, then those of
/// higher priority, and then the one that has the least of its share.
class fair_order final : public pod_order {
public:
  /// The function gives the table's ledger, refreshed.
  explicit fair_order(std::function<queue_ledger&(const node_table&)> ledger_of)
    : ledger_of_(std::move(ledger_of)) {}

  bool add(const model::pod& pod, ordered_pod& place, const node_table& cluster) override;
  void remove(ordered_pod& place) override;
  ordered_pod& next(const node_table& cluster) override;

private:
  struct ready_job {
    model::object_key key;
    std::string queue;
    job_turn turn; ///< As of when it was last looked at.
    boost::intrusive::list<ordered_pod, boost::intrusive::constant_time_size<false>> pods;
  };
  struct ready_queue {
    std::map<job_turn, ready_job*> jobs;
    const queue_account* account = nullptr; ///< As of `terms_edition_`.
  };

  ready_queue& next_queue(queue_ledger& ledger);

  std::function<queue_ledger&(const node_table&)> ledger_of_;
  std::unordered_map<model::object_key, ready_job> jobs_;
  std::map<std::string, ready_queue> queues_;
  std::uint64_t terms_edition_ = 0;
};

} // namespace usher::plugins
