#pragma once

#include "usher/actors/shard/shard_tally.hpp"
#include "usher/scheduling/engine/shard_pool.hpp"

namespace usher::actors {

/// The metrics about shards, as the coordinator sees them. Those of a worker's shards go with the worker.
class shard_meter {
public:
  explicit shard_meter(std::size_t own_shards) : shards_(own_shards) {}

  void shard_added(std::size_t shard);
  void asked(std::size_t shard, model::instant now) { shards_[shard].asked_at = now; }
  void answered(std::size_t shard, const scheduling::shard_reply& reply, model::instant now);
  std::optional<model::instant> asked_at(std::size_t shard) const { return shards_[shard].asked_at; }
  void worker_lost() { ++workers_lost_; }
  void decided_without_round() { ++without_round_; }

  void add_to(model::readings& result, const scheduling::shard_pool& pool) const;

private:
  struct record {
    std::optional<model::instant> asked_at;
    shard_tally tally;
    model::series latency = model::readings{}.of(model::metrics::shard_latency);
  };

  std::vector<record> shards_;
  std::uint64_t workers_lost_ = 0;
  std::uint64_t without_round_ = 0;
};

} // namespace usher::actors
