#include "usher/scheduling/engine/shard_pool.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::scheduling {
namespace {

using plugins::change;
using plugins::placement_change;

constexpr std::size_t change_batch = 256;
/// A connection carries no heartbeat in the middle of a message, so none may be long.
constexpr std::size_t changes_a_request = 1024;
constexpr std::size_t weight_of_local_objects = 16;
/// A decision waits for one step of a move at most. Each step looks at every name, so there are not too many.
constexpr std::size_t nodes_a_step = 128;
constexpr std::size_t most_steps = 256;

void tell_of(const std::string& name, const plugins::node_info& row, std::deque<change>& untold) {
  if (row.node)
    untold.emplace_back(plugins::node_change{nullptr, row.node, row.last_chosen});
  if (row.local_objects)
    untold.emplace_back(plugins::local_objects_change{name, row.local_objects});
  for (const auto& [pod, reservations] : row.pods)
    untold.emplace_back(placement_change{name, nullptr, pod, 0, reservations});
  for (const auto* waiting : {&row.nominees, &row.placeholders})
    for (const auto& pod : *waiting)
      untold.emplace_back(placement_change{.node = name, .after = pod, .is_nomination = true});
}

void take_back(const std::string& name, const plugins::node_info& row, std::deque<change>& untold) {
  for (const auto* waiting : {&row.nominees, &row.placeholders})
    for (const auto& pod : *waiting)
      untold.emplace_back(placement_change{.node = name, .before = pod, .is_nomination = true});
  for (const auto& placed : row.pods)
    untold.emplace_back(placement_change{name, placed.pod});
  if (row.node)
    untold.emplace_back(plugins::node_change{row.node});
}

} // namespace

shard_pool::shard_pool(std::size_t own_shards, model::kind_table kinds)
  : kinds_(std::move(kinds)), map_(own_shards), own_in_use_(own_shards) {
  while (links_.size() < own_shards)
    links_.push_back({{std::to_string(links_.size())}});
}

void shard_pool::resize(std::size_t own_shards, const plugins::node_table& truth) {
  for (const auto& peer : links_)
    if (peer.worker != 0)
      forget(peer.worker);
  map_ = slot_map{own_shards};
  const auto concerned = std::max(own_shards, std::exchange(own_in_use_, own_shards));
  for (std::size_t shard = 0; shard < concerned; ++shard)
    rebuild(shard, truth);
}

void shard_pool::rebuild(std::size_t shard, const plugins::node_table& truth) {
  auto& peer = links_[shard];
  peer.epoch = ++last_epoch_;
  peer.untold.clear();
  peer.busy = false;
  peer.is_due = !is_serving(shard);
  if (is_serving(shard))
    truth.for_each_named([&](const std::string& name, const plugins::node_info& row) {
      if (shard_of(name) == shard)
        tell_of(name, row, peer.untold);
    });
  for (const auto& kind : kinds_.all())
    if (kind.options.in_shards && is_in_use(shard))
      for (const auto& [key, object] : truth.objects_of(kind.id))
        peer.untold.emplace_back(plugins::object_change{nullptr, object});
}

bool shard_pool::is_serving(std::size_t shard) const {
  return std::ranges::binary_search(serving(), shard);
}

// -- Workers ------------------------------------------------------------------------------------------------

std::vector<std::size_t> shard_pool::add_worker(const worker_facts& worker, std::size_t shards,
                                                const plugins::node_table& truth) {
  std::vector<std::size_t> numbers;
  for (std::size_t shard = 0; numbers.size() < shards; ++shard) {
    auto& peer = shard < links_.size() ? links_[shard] : links_.emplace_back();
    if (!peer.tally.name.empty())
      continue;
    const auto suffix = fmt::format("/{}", numbers.size());
    peer = {{shards == 1 ? worker.address : worker.address + suffix}, worker.id, worker.identity + suffix};
    rebuild(numbers.emplace_back(shard), truth);
  }
  ++workers_;
  aim();
  return numbers;
}

void shard_pool::retire(worker_id worker) {
  for (auto& peer : links_)
    peer.is_retiring |= peer.worker == worker;
  aim();
  release_retired();
}

bool shard_pool::lose(worker_id worker, const plugins::node_table& truth) {
  if (std::ranges::count(links_, worker, &link::worker) == 0)
    return false;
  slot_map::selection orphans;
  for (const auto shard : serving())
    if (links_[shard].worker == worker)
      orphans |= map_.owned_by(shard);
  forget(worker);
  aim();
  move(orphans, truth);
  return true;
}

void shard_pool::forget(worker_id worker) {
  for (auto& peer : links_)
    if (peer.worker == worker)
      peer = {.epoch = ++last_epoch_};
  --workers_;
}

void shard_pool::aim() {
  std::vector<slot_map::bidder> bidders;
  for (std::size_t shard = 0; shard < links_.size(); ++shard)
    if (const auto& peer = links_[shard]; peer.worker != 0 && !peer.is_retiring)
      bidders.push_back({shard, peer.identity});
  const auto before = map_;
  bidders.empty() ? map_.aim_evenly(own_in_use_) : map_.aim_at(bidders);

  std::vector<bool> is_concerned(links_.size());
  for (std::size_t slot = 0; slot < slot_map::slots; ++slot)
    if (before.heir(slot) != map_.heir(slot))
      is_concerned[before.heir(slot)] = is_concerned[map_.heir(slot)] = true;
  for (std::size_t shard = 0; shard < links_.size(); ++shard)
    links_[shard].tally.rebalances += is_concerned[shard] ? 1 : 0;
}

void shard_pool::rebalance(const plugins::node_table& truth) {
  const auto is_behind = [](const link& peer) { return peer.untold.size() >= change_batch; };
  while (map_.left_to_move() > 0 && std::ranges::none_of(links_, is_behind)) {
    const auto steps = std::clamp<std::size_t>(truth.node_count() / nodes_a_step, 1, most_steps);
    move(map_.next_to_move(slot_map::slots / steps), truth);
  }
}

void shard_pool::move(const slot_map::selection& slots, const plugins::node_table& truth) {
  truth.for_each_named([&](const std::string& name, const plugins::node_info& row) {
    const auto slot = slot_map::slot_of(name);
    if (!slots[slot])
      return;
    if (auto& from = links_[map_.owner(slot)]; is_in_use(map_.owner(slot))) {
      take_back(name, row, from.untold);
      from.tally.nodes_lost += row.node ? 1 : 0;
      from.is_due = true;
    }
    auto& to = links_[map_.heir(slot)];
    tell_of(name, row, to.untold);
    to.tally.nodes_gained += row.node ? 1 : 0;
    to.is_due = true;
  });
  const std::vector served(serving().begin(), serving().end());
  map_.move(slots);
  for (const auto shard : served)
    if (shard < own_in_use_ && !is_serving(shard))
      rebuild(shard, truth); // Which frees its memory.
  release_retired();
}

void shard_pool::release_retired() {
  for (const auto& peer : links_) {
    const auto is_its = [&](std::size_t shard) { return links_[shard].worker == peer.worker; };
    if (peer.is_retiring && std::ranges::none_of(serving(), is_its)) {
      released_.push_back(peer.worker);
      forget(peer.worker);
    }
  }
}

// -- Requests -----------------------------------------------------------------------------------------------

void shard_pool::route(const change& what) {
  if (const auto* node = std::get_if<plugins::node_change>(&what)) {
    auto& peer = links_[shard_of(node->name())];
    peer.untold.push_back(what);
    peer.is_due |= peer.worker != 0 && !(node->before && node->after); // So that its count of nodes is right.
  } else if (const auto* placed = std::get_if<placement_change>(&what)) {
    // A cosmetic change only lets a shard share the new version of the pod, which a worker cannot.
    if (auto& peer = links_[shard_of(placed->node)]; !placed->is_cosmetic || peer.worker == 0)
      peer.untold.push_back(what);
  } else if (const auto* fitted = std::get_if<plugins::local_objects_change>(&what)) {
    links_[shard_of(fitted->node)].untold.push_back(what);
  } else if (const auto* object = std::get_if<plugins::object_change>(&what);
             object != nullptr && carries(object->key().kind)) {
    for (std::size_t shard = 0; shard < links_.size(); ++shard)
      if (is_in_use(shard))
        links_[shard].untold.push_back(what);
  }
}

std::optional<shard_request> shard_pool::next_request(std::size_t shard, std::vector<question> asked) {
  auto& peer = links_[shard];
  if (peer.busy || (asked.empty() && peer.untold.size() < change_batch && !peer.is_due))
    return std::nullopt;
  const auto begin = peer.untold.begin();
  auto end = begin;
  for (std::size_t weight = 0; end != peer.untold.end() && weight < changes_a_request; ++end)
    weight += std::holds_alternative<plugins::local_objects_change>(*end) ? weight_of_local_objects : 1;
  shard_request request{.epoch = peer.epoch,
                        .changes = {std::move_iterator{begin}, std::move_iterator{end}},
                        .shards = static_cast<std::uint32_t>(peer.worker == 0 ? own_in_use_ : 1)};
  peer.untold.erase(begin, end);
  peer.busy = true;
  peer.is_due = !peer.untold.empty();
  if (peer.untold.empty())
    request.questions = std::move(asked);
  return request;
}

bool shard_pool::accept(std::size_t shard, const shard_reply& reply) {
  if (reply.epoch != links_[shard].epoch)
    return false;
  links_[shard].busy = false;
  return true;
}

bool shard_pool::is_congested() const {
  return std::ranges::any_of(
    links_, [](const link& peer) { return peer.busy && peer.untold.size() > 16 * change_batch; });
}

} // namespace usher::scheduling
