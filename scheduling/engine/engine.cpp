#include "usher/scheduling/engine/engine.hpp"

#include "usher/plugins/runtime/guard.hpp"
#include "usher/scheduling/engine/filter_pass.hpp"
#include "usher/scheduling/engine/score_pass.hpp"

namespace usher::scheduling {
namespace {

/// After this long, the questions that are left wait for the next request. So a reply takes little more
/// than one question does, however many were asked.
constexpr auto longest_for_questions = std::chrono::milliseconds{50};

} // namespace

shard_reply engine::handle(const shard_request& request) {
  if (request.epoch < epoch_)
    return {request.epoch};
  const auto started_at = clock_();
  if (std::exchange(epoch_, request.epoch) < request.epoch) {
    auto own = settings_;
    own.cache_bytes /= std::max(request.shards, 1U);
    shard_ = shard_state{own};
  }
  for (const auto& change : request.changes)
    shard_.apply(change);
  shard_reply reply{epoch_};
  auto now = started_at;
  reply.answers.reserve(request.questions.size());
  for (const auto& asked : request.questions) {
    const auto scored_from = judge(asked, reply.answers.emplace_back());
    now = clock_();
    reply.scoring_nanoseconds += model::duration{now - scored_from.value_or(now)}.count();
    if (now - started_at > longest_for_questions)
      break;
  }
  reply.busy_nanoseconds = model::duration{(reply.answers.empty() ? clock_() : now) - started_at}.count();
  reply.vitals = shard_.take_vitals();
  return reply;
}

std::optional<model::instant> engine::judge(const question& asked, answer& reply) {
  reply.number = asked.number;
  if (shard_.nodes().node_count() == 0)
    return std::nullopt;
  const auto& profile = *profiles_->of(*asked.attempt->pod);
  std::optional<model::instant> scored_from;
  shard_.begin();
  try {
    run_filters(shard_, profile, asked, reply);
    if (reply.feasible > 0) {
      scored_from = clock_();
      run_scores(shard_, profile, asked, reply);
    }
  } catch (const plugins::plugin_fault& fault) {
    reply = {.filter_error = fault.what(), .number = asked.number};
  }
  shard_.end();
  return scored_from;
}

} // namespace usher::scheduling
