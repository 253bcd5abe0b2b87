#include "usher/actors/coordinator/decision.hpp"

#include "usher/plugins/framework/guard.hpp"

#include <algorithm>

namespace usher::actors {
namespace {

using plugins::attempt_error;
using plugins::candidate;
using plugins::outcome;

constexpr std::size_t max_remembered_bases = 4096;
/// The first repeat settles the surveys, and the second the ranges that depend on them.
constexpr unsigned max_repeats = 2;

/// Where a plugin has no signature, pods with the same labels are likeliest to be alike.
std::string basis_key(const plugins::profile& rules, const plugins::attempt& plan) {
  auto key = model::wire::encode(rules.scheduler_name);
  for (const auto& [position, signature] : plan.scores) {
    model::wire::put(key, position);
    const auto& plugin = rules.score[position];
    if (plugin->surveys())
      model::wire::put(key, plugin->survey_key(plan.score_notes[plugin.id]));
    if (plugin->surveys() || plugin->normalizes() == plugins::normalization::by_range)
      signature ? model::wire::put(key, signature) : model::wire::put(key, plan.pod->labels);
  }
  return key;
}

} // namespace

decision::decision(const plugins::profile& rules, plugins::attempt_ptr plan, const shard_pool& shards,
                   basis_memory& memory, brief asked)
  : rules_(&rules), plan_(std::move(plan)), shards_(&shards), memory_(&memory), brief_(asked),
    is_divided_(shards.serving().size() > 1), questions_(shards.serving().back() + 1),
    answers_(questions_.size()) {
  if (is_divided_)
    memory_key_ = basis_key(rules, *plan_);
  if (!plan_->tries_nominated_first())
    ask_all(phase::all_nodes);
  else
    ask_about(phase::nominated, plan_->pod->nominated_node);
}

const messages::question* decision::question_for(std::size_t shard) const {
  return shard < questions_.size() && questions_[shard] ? &*questions_[shard] : nullptr;
}

std::optional<outcome> decision::record(std::size_t shard, messages::answer reply) {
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

std::optional<outcome> decision::fold(messages::answer& last) {
  if (phase_ == phase::all_nodes)
    return conclude_all_nodes();
  if (phase_ == phase::diagnosis) {
    for (const auto& reply : answers_)
      if (!reply.filter_error.empty())
        return attempt_error{reply.filter_error};
    return merged_diagnosis();
  }
  if (last.feasible > 0 && plan_->counsel.sample > 0)
    return plugins::node_sample{{last.candidates.front().node}, true};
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
  questions_[shards_->shard_of(node)] = {.plan = plan_, .only_node = node, .number = brief_.number};
}

void decision::ask_all(phase next) {
  phase_ = next;
  messages::question asked{.plan = plan_,
                           .diagnose = next == phase::diagnosis || (!is_divided_ && brief_.wants_reasons),
                           .depth = brief_.depth,
                           .number = brief_.number};
  if (const auto known = memory_->find(memory_key_); known != memory_->end())
    asked.expected = known->second;
  for (const auto shard : shards_->serving())
    questions_[shard] = asked;
}

std::optional<outcome> decision::conclude_all_nodes() {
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
    return pick_winner(true);
  if (!plan_->pre_score_error.empty())
    return attempt_error{plan_->pre_score_error};

  if (is_divided_ && ask_again_unless_on(merged_basis())) {
    if (++repeats_ <= max_repeats)
      return std::nullopt;
    return attempt_error{"a score plugin gave two answers for the same nodes"};
  }
  for (const auto& reply : answers_)
    if (!reply.score_error.empty())
      return attempt_error{reply.score_error};
  return pick_winner(false);
}

std::optional<outcome> decision::pick_winner(bool unopposed) {
  std::vector<candidate> all;
  for (auto& reply : answers_)
    std::ranges::move(reply.candidates, std::back_inserter(all));
  const auto sample = plan_->counsel.sample;
  if (!needs_all_scores(*rules_, *plan_)) {
    if (sample > 0)
      return plugins::node_sample::of(all, sample);
    if (brief_.depth > 1 && !unopposed)
      shortlist_.emplace(*rules_, plan_, merged_basis(), all, brief_.depth);
    return std::move(*std::ranges::min_element(all, &candidate::beats));
  }

  std::ranges::sort(all, {}, &candidate::node);
  if (auto error = unopposed ? std::nullopt : normalize_scores(*rules_, *plan_, all))
    return std::move(*error);
  if (sample > 0)
    return plugins::node_sample::of(all, sample);
  // Only now can the winner's shard know that it has won, and say what the filters chose there.
  ask_about(phase::winner, std::ranges::min_element(all, &candidate::beats)->node);
  return std::nullopt;
}

plugins::diagnosis decision::merged_diagnosis() const {
  plugins::diagnosis merged;
  for (const auto& reply : answers_)
    merged.merge(reply.diagnosis);
  return merged;
}

messages::score_basis decision::merged_basis() const {
  messages::score_basis overall;
  for (bool is_first = true; const auto& reply : answers_) {
    if (reply.feasible == 0)
      continue;
    if (std::exchange(is_first, false)) {
      overall = reply.own;
      continue;
    }
    for (std::size_t stage = 0; stage < plan_->scores.size(); ++stage) {
      overall.ranges[stage].cover(reply.own.ranges[stage]);
      if (const auto& plugin = rules_->score[plan_->scores[stage].position]; plugin->surveys())
        overall.surveys[stage] = plugin->merge_surveys(overall.surveys[stage], reply.own.surveys[stage]);
    }
  }
  return overall;
}

bool decision::ask_again_unless_on(const messages::score_basis& overall) {
  const auto is_off = [&](const messages::answer& reply) {
    return reply.feasible > 0 && reply.used != overall;
  };
  if (std::ranges::none_of(answers_, is_off))
    return false;

  // Where each shard has the whole range, it is likely to have it next time too, when this one is out of
  // date.
  auto expected = overall;
  for (std::size_t stage = 0; stage < overall.ranges.size(); ++stage)
    if (std::ranges::all_of(answers_, [&](const auto& reply) {
          return reply.feasible == 0 || reply.own.ranges[stage] == overall.ranges[stage];
        }))
      expected.ranges[stage] = {};
  for (std::size_t shard = 0; shard < answers_.size(); ++shard)
    if (is_off(answers_[shard]))
      questions_[shard] = {
        .plan = plan_, .expected = expected, .depth = brief_.depth, .number = brief_.number};
  if (memory_->size() >= max_remembered_bases)
    memory_->clear();
  (*memory_)[memory_key_] = std::move(expected);
  return true;
}

} // namespace usher::actors
