#pragma once

#include "usher/model/base/metrics.hpp"
#include "usher/scheduling/engine/shard_protocol.hpp"

namespace usher::actors {

/// What a shard's replies add up to.
class shard_tally {
public:
  void note(const scheduling::shard_reply& reply) {
    const auto before = std::exchange(vitals_, reply.vitals);
    vitals_.hits += before.hits;
    vitals_.misses += before.misses;
    busy_ += model::duration{reply.busy_nanoseconds};
  }

  void add_to(model::readings& result, const std::string& shard) const {
    namespace metrics = model::metrics;
    result.add(metrics::shard_nodes, {shard}, vitals_.nodes);
    result.add(metrics::shard_pods, {shard}, vitals_.pods);
    result.add(metrics::shard_busy, {shard}, std::chrono::duration<double>{busy_}.count());
    result.add(metrics::shard_cache_bytes, {shard}, vitals_.cached_bytes);
    result.add(metrics::shard_cache_lookups, {"hit", shard}, vitals_.hits);
    result.add(metrics::shard_cache_lookups, {"miss", shard}, vitals_.misses);
  }

private:
  scheduling::shard_vitals vitals_;
  model::duration busy_{};
};

} // namespace usher::actors
