#include "usher/actors/coordinator/clients/shard_meter.hpp"

#include <algorithm>

namespace usher::actors {

void shard_meter::shard_added(std::size_t shard) {
  shards_.resize(std::max(shards_.size(), shard + 1));
  shards_[shard] = {};
}

void shard_meter::answered(std::size_t shard, const scheduling::shard_reply& reply, model::instant now) {
  auto& [asked_at, tally, latency] = shards_[shard];
  tally.note(reply);
  latency.observe(now - asked_at.value_or(now));
}

void shard_meter::add_to(model::readings& result, const scheduling::shard_pool& pool) const {
  namespace metrics = model::metrics;
  result.add(metrics::shards, {}, pool.serving().size());
  result.add(metrics::slots_to_move, {}, pool.slots_to_move());
  result.add(metrics::workers_lost, {}, workers_lost_);
  result.add(metrics::decided_ahead, {}, without_round_);
  for (std::size_t shard = 0; shard < shards_.size(); ++shard) {
    const auto& [name, rebalances, gained, lost] = pool.account_of(shard);
    const auto& [asked_at, tally, latency] = shards_[shard];
    if (name.empty() || !(asked_at || std::ranges::binary_search(pool.serving(), shard)))
      continue;
    tally.add_to(result, name);
    result.of(metrics::shard_latency, {name}) += latency;
    result.add(metrics::shard_rebalances, {name}, rebalances);
    result.add(metrics::shard_moved_nodes, {"in", name}, gained);
    result.add(metrics::shard_moved_nodes, {"out", name}, lost);
  }
}

} // namespace usher::actors
