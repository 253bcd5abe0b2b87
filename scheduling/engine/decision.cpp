#include "usher/scheduling/engine/decision.hpp"

#include "usher/plugins/runtime/guard.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

using plugins::attempt_error;
using plugins::candidate;

constexpr std::size_t max_remembered_bases = 4096;
/// The first repeat settles the surveys, and the second the ranges that depend on them.
constexpr unsigned max_repeats = 2;

/// Where a plugin has no signature, pods with the same labels are likeliest to be alike.
std::string basis_key(const plugins::profile& profile, const plugins::attempt& attempt) {
  auto key = model::wire::encode(profile.scheduler_name);
  for (const auto& [position, signature] : attempt.scores) {
    model::wire::put(key, position);
    const auto& plugin = profile.score[position];
    if (plugin->surveys())
      model::wire::put(key, plugin->survey_key(attempt.score_notes[plugin.id]));
    if (plugin->surveys() || plugin->normalizes() == plugins::normalization::by_range)
      signature ? model::wire::put(key, signature) : model::wire::put(key, attempt.pod->labels);
  }
  return key;
}

} // namespace

decision::decision(const plugins::profile& profile, plugins::attempt_ptr attempt, const shard_pool& shards,
                   basis_memory& memory, brief asked)
  : profile_(&profile), attempt_(std::move(attempt)), shards_(&shards), memory_(&memory), brief_(asked),
    is_divided_(shards.serving().size() > 1), questions_(shards.serving().back() + 1),
    answers_(questions_.size()) {
  if (is_divided_)
    memory_key_ = basis_key(profile, *attempt_);
  if (!attempt_->tries_nominated_first())
    ask_all(phase::all_nodes);
  else
    ask_about(phase::nominated, attempt_->pod->nominated_node);
}

const question* decision::question_for(std::size_t shard) const {
  return shard < questions_.size() && questions_[shard] ? &*questions_[shard] : nullptr;
}

std::optional<plugins::outcome> decision::record(std::size_t shard, answer reply) {
  questions_[shard].reset();
  auto& recorded = answers_[shard] = std::move(reply);
  if (std::ranges::any_of(questions_, [](const auto& asked) { return asked.has_value(); }))
    return std::nullopt;
  try {
    return fold(recorded);
  } catch (const plugins::plugin_fault& fault) {
    return attempt_error{fault.what()};
  }
}

std::optional<plugins::outcome> decision::fold(answer& last) {
  if (phase_ == phase::all_nodes)
    return conclude_all_nodes();
  if (phase_ == phase::diagnosis) {
    for (const auto& reply : answers_)
      if (!reply.filter_error.empty())
        return attempt_error{reply.filter_error};
    return merged_diagnosis();
  }
  if (last.feasible > 0 && attempt_->query.best_nodes > 0)
    return plugins::best_nodes::nominated(last.candidates.front().node);
  if (last.feasible > 0)
    return std::move(last.candidates.front());
  if (phase_ == phase::winner)
    return attempt_error{!last.filter_error.empty() ? last.filter_error
                                                    : "a filter plugin gave two answers for one node"};
  ask_all(phase::all_nodes);
  return std::nullopt;
}

void decision::ask_about(phase next, const std::string& node) {
  phase_ = next;
  questions_[shards_->shard_of(node)] = {.attempt = attempt_, .only_node = node, .number = brief_.number};
}

void decision::ask_all(phase next) {
  phase_ = next;
  question asked{.attempt = attempt_,
                 .diagnose = next == phase::diagnosis || (!is_divided_ && brief_.wants_reasons),
                 .depth = brief_.length(),
                 .number = brief_.number,
                 .wants_scores = brief_.wants_scores};
  if (const auto known = memory_->find(memory_key_); known != memory_->end())
    asked.expected = known->second;
  for (const auto shard : shards_->serving())
    questions_[shard] = asked;
}

std::optional<plugins::outcome> decision::conclude_all_nodes() {
  std::uint64_t feasible = 0;
  for (const auto& reply : answers_) {
    if (!reply.filter_error.empty())
      return attempt_error{reply.filter_error};
    feasible += reply.feasible;
  }
  if (feasible == 0 && !(is_divided_ && brief_.wants_reasons))
    return merged_diagnosis();
  if (feasible == 0) {
    ask_all(phase::diagnosis);
    return std::nullopt;
  }
  if (feasible == 1)
    return pick_winner(feasible);
  if (!attempt_->pre_score_error.empty())
    return attempt_error{attempt_->pre_score_error};

  if (is_divided_ && ask_again_unless_on(merged_basis())) {
    if (++repeats_ <= max_repeats)
      return std::nullopt;
    return attempt_error{"a score plugin gave two answers for the same nodes"};
  }
  for (const auto& reply : answers_)
    if (!reply.score_error.empty())
      return attempt_error{reply.score_error};
  return pick_winner(feasible);
}

std::optional<plugins::outcome> decision::pick_winner(std::uint64_t feasible) {
  const bool unopposed = feasible == 1;
  std::vector<candidate> all;
  for (auto& reply : answers_)
    std::ranges::move(reply.candidates, std::back_inserter(all));
  const auto wanted = attempt_->query.best_nodes;
  summary_.feasible = feasible;
  if (!needs_all_scores(*profile_, *attempt_)) {
    if (wanted > 0)
      return plugins::best_nodes::of(std::move(all), wanted, feasible);
    if (brief_.depth > 1 && !unopposed)
      shortlist_.emplace(*profile_, attempt_, merged_basis(), all,
                         shortlist::extent{brief_.depth, brief_.length(), feasible});
    return std::move(sum_up(all));
  }

  std::ranges::sort(all, {}, &candidate::node);
  if (auto error = unopposed ? std::nullopt : normalize_scores(*profile_, *attempt_, all))
    return std::move(*error);
  if (wanted > 0)
    return plugins::best_nodes::of(std::move(all), wanted, feasible);
  // Only now can the winner's shard know that it has won, and say what the filters chose there.
  ask_about(phase::winner, sum_up(all).node);
  return std::nullopt;
}

candidate& decision::sum_up(std::vector<candidate>& all) {
  auto& winner = *std::ranges::min_element(all, &candidate::beats);
  summary_.total = winner.total;
  if (!brief_.wants_scores || !summary_.is_contested())
    return winner;
  const candidate* second = nullptr;
  for (const auto& each : all)
    if (&each != &winner && (second == nullptr || each.beats(*second)))
      second = &each;
  const auto is_scored = [&](const candidate* each) {
    return each != nullptr && each->scores.size() == attempt_->scores.size();
  };
  if (is_scored(&winner) && is_scored(second))
    summary_.best = {{winner.node, winner.last_chosen, winner.total, winner.scores},
                     {second->node, second->last_chosen, second->total, second->scores}};
  return winner;
}

plugins::diagnosis decision::merged_diagnosis() const {
  plugins::diagnosis merged;
  for (const auto& reply : answers_)
    merged.merge(reply.diagnosis);
  return merged;
}

score_basis decision::merged_basis() const {
  score_basis overall;
  for (bool is_first = true; const auto& reply : answers_) {
    if (reply.feasible == 0)
      continue;
    if (std::exchange(is_first, false)) {
      overall = reply.own;
      continue;
    }
    for (std::size_t index = 0; index < attempt_->scores.size(); ++index) {
      overall.ranges[index].cover(reply.own.ranges[index]);
      if (const auto& plugin = profile_->score[attempt_->scores[index].position]; plugin->surveys())
        overall.surveys[index] = plugin->merge_surveys(overall.surveys[index], reply.own.surveys[index]);
    }
  }
  return overall;
}

bool decision::ask_again_unless_on(const score_basis& overall) {
  const auto is_off = [&](const answer& reply) { return reply.feasible > 0 && reply.used != overall; };
  if (std::ranges::none_of(answers_, is_off))
    return false;

  // Where each shard has the whole range, it is likely to have it next time too, when this one is out of
  // date.
  auto expected = overall;
  for (std::size_t index = 0; index < overall.ranges.size(); ++index)
    if (std::ranges::all_of(answers_, [&](const auto& reply) {
          return reply.feasible == 0 || reply.own.ranges[index] == overall.ranges[index];
        }))
      expected.ranges[index] = {};
  for (std::size_t shard = 0; shard < answers_.size(); ++shard)
    if (is_off(answers_[shard]))
      questions_[shard] = {.attempt = attempt_,
                           .expected = expected,
                           .depth = brief_.length(),
                           .number = brief_.number,
                           .wants_scores = brief_.wants_scores};
  if (memory_->size() >= max_remembered_bases)
    memory_->clear();
  (*memory_)[memory_key_] = std::move(expected);
  return true;
}

} // namespace usher::scheduling
