#pragma once

#include "usher/messages/shard.hpp"

namespace usher::actors {

/// The coordinator's side of the shards: which one has which node, and what each has yet to be told.
///
/// A node's name hashes to a slot, and each slot belongs to a shard. A shard's state belongs to an epoch.
class shard_pool {
public:
  static constexpr std::size_t slots = 4096;

  /// All of them are in use at first.
  explicit shard_pool(std::size_t shards);

  std::size_t capacity() const { return shards_.size(); }
  /// How many are in use: those with the lowest numbers.
  std::size_t size() const { return in_use_; }
  /// Deals the slots out anew, and rebuilds the shards. Those that fall out of use are emptied.
  void resize(std::size_t shards, const plugins::node_table& truth);
  std::size_t shard_of(std::string_view node) const;

  /// Keeps a change for the shards that it concerns, if any.
  void route(const plugins::change& what);

  /// Starts a new epoch for a shard that has lost its state. Its next request carries all of its nodes, and
  /// the reply to any earlier one will be refused.
  void rebuild(std::size_t shard, const plugins::node_table& truth);

  /// What to send now, if anything. With no question, changes are sent once there are many.
  std::optional<messages::shard_request> next_request(std::size_t shard, const messages::question* asked);
  /// False if the reply is from an earlier epoch, and has to be dropped.
  [[nodiscard]] bool accept(std::size_t shard, const messages::shard_reply& reply);

  /// Whether some shard is so far behind that no more changes should be made.
  bool is_congested() const;

private:
  struct link {
    std::uint64_t epoch = 1;
    std::vector<plugins::change> untold;
    bool busy = false;
    bool is_to_be_emptied = false;
  };

  std::vector<link> shards_;
  std::size_t in_use_;
  std::uint64_t last_epoch_ = 1;
};

} // namespace usher::actors
