#include "usher/actors/coordinator/shard_pool.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

constexpr std::size_t change_batch = 256;

/// FNV-1a, since every process has to agree on it.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char c : text)
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash ^ (hash >> 32);
}

} // namespace

shard_pool::shard_pool(std::size_t shards) : shards_(shards), in_use_(shards) {}

void shard_pool::resize(std::size_t shards, const plugins::node_table& truth) {
  const auto concerned = std::max(shards, std::exchange(in_use_, shards));
  for (std::size_t shard = 0; shard < concerned; ++shard)
    rebuild(shard, truth);
}

std::size_t shard_pool::shard_of(std::string_view node) const {
  return stable_hash(node) % slots % in_use_;
}

void shard_pool::route(const plugins::change& what) {
  if (const auto* node = std::get_if<plugins::node_change>(&what))
    shards_[shard_of(node->name())].untold.push_back(what);
  else if (const auto* placed = std::get_if<plugins::placement_change>(&what))
    shards_[shard_of(placed->node)].untold.push_back(what);
  else if (const auto* fitted = std::get_if<plugins::fittings_change>(&what))
    shards_[shard_of(fitted->node)].untold.push_back(what);
  else if (const auto* object = std::get_if<plugins::object_change>(&what);
           object != nullptr && plugins::is_read_in_shards(object->key().kind))
    for (auto& peer : std::span{shards_}.first(in_use_))
      peer.untold.push_back(what);
}

void shard_pool::rebuild(std::size_t shard, const plugins::node_table& truth) {
  auto& fresh = shards_[shard] = {.epoch = ++last_epoch_, .is_to_be_emptied = shard >= in_use_};
  if (fresh.is_to_be_emptied)
    return;
  truth.for_each_named([&](const std::string& name, const plugins::node_info& row) {
    if (shard_of(name) != shard)
      return;
    if (row.node)
      fresh.untold.emplace_back(plugins::node_change{nullptr, row.node, row.last_chosen});
    if (row.fittings)
      fresh.untold.emplace_back(plugins::fittings_change{name, row.fittings});
    for (const auto& [pod, reservations] : row.pods)
      fresh.untold.emplace_back(plugins::placement_change{name, nullptr, pod, 0, reservations});
    for (const auto& pod : row.nominees)
      fresh.untold.emplace_back(plugins::placement_change{.node = name, .after = pod, .is_nomination = true});
  });
  for (std::size_t kind = 0; kind < model::resource_count; ++kind)
    if (plugins::is_read_in_shards(static_cast<model::resource>(kind)))
      for (const auto& [key, object] : truth.objects_of(static_cast<model::resource>(kind)))
        fresh.untold.emplace_back(plugins::object_change{nullptr, object});
}

std::optional<messages::shard_request> shard_pool::next_request(std::size_t shard,
                                                                const messages::question* asked) {
  auto& peer = shards_[shard];
  if (peer.busy || (asked == nullptr && peer.untold.size() < change_batch && !peer.is_to_be_emptied))
    return std::nullopt;
  peer.busy = true;
  peer.is_to_be_emptied = false;
  return messages::shard_request{peer.epoch, std::exchange(peer.untold, {}),
                                 asked != nullptr ? std::optional{*asked} : std::nullopt,
                                 static_cast<std::uint32_t>(in_use_)};
}

bool shard_pool::accept(std::size_t shard, const messages::shard_reply& reply) {
  if (reply.epoch != shards_[shard].epoch)
    return false;
  shards_[shard].busy = false;
  return true;
}

bool shard_pool::is_congested() const {
  return std::ranges::any_of(
    shards_, [](const link& peer) { return peer.busy && peer.untold.size() > 16 * change_batch; });
}

} // namespace usher::actors
