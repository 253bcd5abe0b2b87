#pragma once

#include "usher/model/objects/kind_table.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"
#include "usher/scheduling/engine/slot_map.hpp"
#include "usher/scheduling/engine/worker_facts.hpp"

#include <deque>

namespace usher::scheduling {

/// The coordinator's side of the shards: which one has which node, and what each has yet to be told.
///
/// The lowest numbers are this process's own shards, which have the nodes while there is no worker. A shard's
/// state belongs to an epoch. Nodes move as ordinary changes, a removal here and an addition there, so
/// between any two decisions each node is in exactly one shard. `truth` must have had each change that has
/// been routed, and no other.
class shard_pool {
public:
  struct account {
    std::string name; ///< Empty for a number that is free.
    std::uint64_t rebalances = 0;
    std::uint64_t nodes_gained = 0;
    std::uint64_t nodes_lost = 0;
  };

  /// All of them are in use at first.
  explicit shard_pool(std::size_t own_shards, model::kind_table kinds = {});

  /// For new profiles. Call `resize` next, so that the shards get the objects that those read.
  void set_kinds(model::kind_table kinds) { kinds_ = std::move(kinds); }
  /// Whether the shards have the objects of this kind.
  bool carries(model::resource kind) const { return kinds_.is_in_shards(kind); }

  /// One more than the highest number so far.
  std::size_t capacity() const { return links_.size(); }
  /// The shards that a decision has to ask.
  std::span<const std::size_t> serving() const { return map_.serving(); }
  std::size_t shard_of(std::string_view node) const { return map_.owner(slot_map::slot_of(node)); }
  /// None for an own shard.
  worker_id host_of(std::size_t shard) const { return links_[shard].worker; }
  const account& account_of(std::size_t shard) const { return links_[shard].tally; }
  std::size_t slots_to_move() const { return map_.left_to_move(); }

  std::size_t own_in_use() const { return own_in_use_; }
  /// Forgets every worker, and rebuilds so many own shards. The others are emptied.
  void resize(std::size_t own_shards, const plugins::node_table& truth);
  /// Starts a new epoch for a shard that has lost its state. It will be sent all of its nodes, and the reply
  /// to any earlier request will be refused.
  void rebuild(std::size_t shard, const plugins::node_table& truth);

  /// Returns the numbers of its shards, which `rebalance` will give nodes to.
  std::vector<std::size_t> add_worker(const worker_facts& worker, std::size_t shards,
                                      const plugins::node_table& truth);
  /// `rebalance` will move its nodes away.
  void retire(worker_id worker);
  /// Gives its nodes to the others at once, which spoils a decision under way. False if it is unknown.
  bool lose(worker_id worker, const plugins::node_table& truth);
  /// Moves a few more nodes to where they belong, unless a shard is behind. Only between decisions.
  void rebalance(const plugins::node_table& truth);
  /// The retired workers that have no node left, and have been forgotten since the last call.
  std::vector<worker_id> take_released() { return std::exchange(released_, {}); }
  bool has_workers() const { return workers_ > 0; }

  /// Keeps a change for the shards that it concerns, if any.
  void route(const plugins::change& what);

  bool is_busy(std::size_t shard) const { return links_[shard].busy; }
  /// What to send now, if anything. With no question, changes are sent once there are many. After very many
  /// the questions are left out, and have to be offered again.
  std::optional<shard_request> next_request(std::size_t shard, std::vector<question> asked);
  /// False if the reply is from an earlier epoch, and has to be dropped.
  [[nodiscard]] bool accept(std::size_t shard, const shard_reply& reply);

  /// Whether some shard is so far behind that no more changes should be made.
  bool is_congested() const;

private:
  struct link {
    account tally;
    worker_id worker = 0; ///< None for an own shard, or a free number.
    std::string identity;
    bool is_retiring = false;
    std::uint64_t epoch = 1;
    std::deque<plugins::change> untold;
    bool busy = false;
    bool is_due = false; ///< Whether to send even a few changes, or none.
  };

  bool is_in_use(std::size_t shard) const { return shard < own_in_use_ || links_[shard].worker != 0; }
  bool is_serving(std::size_t shard) const;
  void forget(worker_id worker);
  void aim();
  void move(const slot_map::selection& slots, const plugins::node_table& truth);
  void release_retired();

  model::kind_table kinds_;
  std::deque<link> links_;
  slot_map map_;
  std::size_t own_in_use_;
  std::size_t workers_ = 0;
  std::vector<worker_id> released_;
  std::uint64_t last_epoch_ = 1;
};

} // namespace usher::scheduling
