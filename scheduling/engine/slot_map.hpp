#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace usher::scheduling {

/// Which shard has which nodes. A node's name hashes to a slot. Each slot has an owner, and an heir that it
/// is to move to.
class slot_map {
public:
  /// Enough that none of 64 workers gets a quarter more than its share.
  static constexpr std::size_t slots = 16384;
  using selection = std::bitset<slots>;

  struct bidder {
    std::size_t shard = 0;
    std::string identity;
  };

  static std::size_t slot_of(std::string_view node);

  /// Divided evenly among the shards with the lowest numbers.
  explicit slot_map(std::size_t shards);

  std::size_t owner(std::size_t slot) const { return owners_[slot]; }
  std::size_t heir(std::size_t slot) const { return heirs_[slot]; }
  /// The shards that own a slot, in order.
  std::span<const std::size_t> serving() const { return serving_; }
  std::size_t left_to_move() const { return left_to_move_; }

  void aim_evenly(std::size_t shards);
  /// By rendezvous hashing: a slot goes to the bidder that hashes highest with it. So when one of n comes or
  /// goes, only its own slots change heirs, which is about 1/n of them.
  void aim_at(std::span<const bidder> bidders);

  selection owned_by(std::size_t shard) const;
  selection next_to_move(std::size_t most) const;
  void move(const selection& chosen);

private:
  void recount();

  std::vector<std::uint32_t> owners_;
  std::vector<std::uint32_t> heirs_;
  std::vector<std::size_t> serving_;
  std::size_t left_to_move_ = 0;
};

} // namespace usher::scheduling
