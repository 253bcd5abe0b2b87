#include "usher/actors/shard/engine.hpp"

#include "usher/actors/shard/filter_pass.hpp"
#include "usher/actors/shard/score_pass.hpp"

namespace usher::actors {

messages::shard_reply engine::handle(const messages::shard_request& request) {
  if (request.epoch < epoch_)
    return {request.epoch};
  if (std::exchange(epoch_, request.epoch) < request.epoch) {
    auto own = settings_;
    own.cache_bytes /= std::max(request.shards, 1U);
    bench_ = workbench{own};
  }
  for (const auto& change : request.changes)
    bench_.apply(change);
  if (!request.question)
    return {epoch_};
  return {epoch_, answer(*request.question)};
}

messages::answer engine::answer(const messages::question& asked) {
  messages::answer reply;
  if (bench_.nodes().node_count() == 0)
    return reply;
  const auto& rules = *profiles_->of(*asked.plan->pod);
  bench_.begin();
  run_filters(bench_, rules, asked, reply);
  if (reply.feasible > 0)
    run_scores(bench_, rules, asked, reply);
  bench_.end();
  return reply;
}

} // namespace usher::actors
