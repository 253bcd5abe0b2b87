#pragma once

#include "usher/actors/coordinator/clients/cycle_meter.hpp"
#include "usher/actors/coordinator/clients/shard_meter.hpp"
#include "usher/model/base/logger.hpp"
#include "usher/scheduling/engine/rounds.hpp"
#include "usher/scheduling/engine/shard_governor.hpp"

namespace usher::actors {

/// The coordinator's side of the shards, which run Filter and Score. It keeps them up to date with the cache,
/// asks them for the outcome of one attempt at a time, and follows the workers that host them.
class shard_client {
public:
  /// The oldest request that a worker has not answered.
  struct unanswered_request {
    scheduling::worker_id worker = 0;
    model::instant due_at; ///< From then on the worker counts as stuck.
  };

  /// With `adapts`, `own_shards` is only the limit. The table and the meter have to outlive it.
  shard_client(const plugins::node_table& nodes, cycle_meter& meter, model::kind_table kinds,
               std::size_t own_shards, bool adapts, model::logger log);
  shard_client(const shard_client&) = delete;
  shard_client& operator=(const shard_client&) = delete;

  /// For each change to the table.
  void tell(const plugins::change& what) {
    pool_.route(what);
    rounds_.notice(what);
  }
  /// These go before and after a pod is assumed on the node, and keep the shortlists right.
  void before_assume(const std::string& node) { rounds_.before_assume(*nodes_, node); }
  void after_assume(const std::string& node) { rounds_.after_assume(*nodes_, node); }
  void not_assumed() { rounds_.not_assumed(); }

  /// For the summaries of the attempts from now on.
  void want_scores(bool are_wanted) { rounds_.want_scores(are_wanted); }
  /// Of the node that `recall` or `receive` has just returned.
  scheduling::decision_summary take_summary() { return rounds_.take_summary(); }

  /// The best node, if the shards have named it in an earlier answer.
  std::optional<plugins::candidate> recall(const plugins::profile& profile, const plugins::attempt& attempt) {
    return rounds_.recall(profile, attempt, *nodes_);
  }
  void count_recalled() { shard_meter_.decided_without_round(); }
  /// How many of the following pods `ask` has use for.
  std::size_t choose_look_ahead() { return rounds_.choose_reach(); }
  bool has_workers() const { return pool_.has_workers(); }
  /// The table must not change until `receive` gives the outcome, or until `abandon`.
  void ask(const plugins::profile_set& profiles, const plugins::attempt_ptr& attempt,
           std::span<const model::pod_ptr> following) {
    rounds_.begin(profiles, attempt, following, *nodes_);
  }
  void ask_for_member(const plugins::profile& profile, const plugins::attempt_ptr& attempt) {
    rounds_.begin_among_alike(profile, attempt, *nodes_);
  }
  bool is_asking() const { return rounds_.is_under_way(); }
  void abandon();

  void take_requests(std::vector<std::pair<std::size_t, scheduling::shard_request>>& into);
  std::optional<plugins::outcome> receive(std::size_t shard, scheduling::shard_reply&& reply);
  /// How long the shards have worked on attempts since the last call.
  model::duration take_work() { return std::exchange(untaken_work_, {}); }

  // These two are for the time between attempts.
  /// Changes the number of own shards if the last attempt has tipped the balance. Returns whether it has.
  bool adapt(std::size_t pod_count);
  void rebalance() { pool_.rebalance(*nodes_); }

  /// For an own shard that has been replaced by an empty one.
  void rebuild(std::size_t shard) { pool_.rebuild(shard, *nodes_); }
  /// The same for all of them, as they have new profiles, which read `kinds`. It forgets the workers.
  void rebuild_all(model::kind_table kinds);

  /// Returns the numbers of its shards.
  std::vector<std::size_t> add_worker(const scheduling::worker_facts& worker, std::size_t shards);
  void retire_worker(scheduling::worker_id worker) { pool_.retire(worker); }
  /// Abandons the attempt under way. False if the worker is unknown, and nothing has changed.
  bool lose_worker(scheduling::worker_id worker);
  /// The workers that have handed all their nodes over.
  std::vector<scheduling::worker_id> take_released() { return pool_.take_released(); }
  scheduling::worker_id host_of(std::size_t shard) const { return pool_.host_of(shard); }
  std::optional<unanswered_request> oldest_request() const;

  std::size_t serving() const { return pool_.serving().size(); }
  bool is_congested() const { return pool_.is_congested(); }
  void add_to(model::readings& result) const { shard_meter_.add_to(result, pool_); }

private:
  const plugins::node_table* nodes_;
  cycle_meter* meter_;
  model::logger log_;
  scheduling::shard_pool pool_;
  scheduling::rounds rounds_{pool_};
  shard_meter shard_meter_;
  std::optional<scheduling::shard_governor> governor_;
  model::duration attempt_work_{};
  model::duration untaken_work_{};
};

} // namespace usher::actors
