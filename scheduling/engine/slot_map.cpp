#include "usher/scheduling/engine/slot_map.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

/// FNV-1a, so that one leader after another comes to the same result.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text)
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash ^ (hash >> 32);
}

/// The output of SplitMix64 at this position.
std::uint64_t bid(std::uint64_t seed, std::size_t slot) {
  auto mixed = seed + (slot + 1) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
  return mixed ^ (mixed >> 31);
}

} // namespace

std::size_t slot_map::slot_of(std::string_view node) {
  return stable_hash(node) % slots;
}

slot_map::slot_map(std::size_t shards) : owners_(slots), heirs_(slots) {
  aim_evenly(shards);
  move(~selection{});
}

void slot_map::aim_evenly(std::size_t shards) {
  for (std::size_t slot = 0; slot < slots; ++slot)
    heirs_[slot] = static_cast<std::uint32_t>(slot % shards);
  recount();
}

void slot_map::aim_at(std::span<const bidder> bidders) {
  std::vector<std::uint64_t> highest(slots);
  for (const auto& [shard, identity] : bidders) {
    const auto seed = stable_hash(identity);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      if (const auto offer = bid(seed, slot); offer >= highest[slot]) {
        highest[slot] = offer;
        heirs_[slot] = static_cast<std::uint32_t>(shard);
      }
    }
  }
  recount();
}

slot_map::selection slot_map::owned_by(std::size_t shard) const {
  selection owned;
  for (std::size_t slot = 0; slot < slots; ++slot)
    owned[slot] = owners_[slot] == shard;
  return owned;
}

slot_map::selection slot_map::next_to_move(std::size_t most) const {
  selection chosen;
  for (std::size_t slot = 0; slot < slots && most > 0; ++slot) {
    if (owners_[slot] != heirs_[slot]) {
      chosen.set(slot);
      --most;
    }
  }
  return chosen;
}

void slot_map::move(const selection& chosen) {
  for (std::size_t slot = 0; slot < slots; ++slot)
    if (chosen[slot])
      owners_[slot] = heirs_[slot];
  recount();
}

void slot_map::recount() {
  std::vector<std::uint8_t> owns(std::ranges::max(owners_) + 1);
  left_to_move_ = 0;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    owns[owners_[slot]] = 1;
    left_to_move_ += owners_[slot] != heirs_[slot] ? 1 : 0;
  }
  serving_.clear();
  for (std::size_t shard = 0; shard < owns.size(); ++shard)
    if (owns[shard] != 0)
      serving_.push_back(shard);
}

} // namespace usher::scheduling
