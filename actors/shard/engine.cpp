#include "usher/actors/shard/engine.hpp"

#include "usher/actors/shard/filter_pass.hpp"
#include "usher/actors/shard/score_pass.hpp"
#include "usher/plugins/framework/guard.hpp"

namespace usher::actors {
namespace {

/// After this long, the questions that are left wait for the next request. So a reply takes little more
/// than one question does, however many were asked.
constexpr auto longest_for_questions = 50ms;

} // namespace

messages::shard_reply engine::handle(const messages::shard_request& request) {
  if (request.epoch < epoch_)
    return {request.epoch};
  const auto started_at = clock_();
  if (std::exchange(epoch_, request.epoch) < request.epoch) {
    auto own = settings_;
    own.cache_bytes /= std::max(request.shards, 1U);
    bench_ = workbench{own};
  }
  for (const auto& change : request.changes)
    bench_.apply(change);
  messages::shard_reply reply{epoch_};
  auto now = started_at;
  reply.answers.reserve(request.questions.size());
  for (const auto& asked : request.questions) {
    const auto scored_from = answer(asked, reply.answers.emplace_back());
    now = clock_();
    reply.scoring_nanoseconds += model::duration{now - scored_from.value_or(now)}.count();
    if (now - started_at > longest_for_questions)
      break;
  }
  reply.busy_nanoseconds = model::duration{(reply.answers.empty() ? clock_() : now) - started_at}.count();
  reply.vitals = bench_.take_vitals();
  return reply;
}

std::optional<model::instant> engine::answer(const messages::question& asked, messages::answer& reply) {
  reply.number = asked.number;
  if (bench_.nodes().node_count() == 0)
    return std::nullopt;
  const auto& rules = *profiles_->of(*asked.plan->pod);
  std::optional<model::instant> scored_from;
  bench_.begin();
  try {
    run_filters(bench_, rules, asked, reply);
    if (reply.feasible > 0) {
      scored_from = clock_();
      run_scores(bench_, rules, asked, reply);
    }
  } catch (const plugins::plugin_fault& fault) {
    reply = {.filter_error = fault.what(), .number = asked.number};
  }
  bench_.end();
  return scored_from;
}

} // namespace usher::actors
