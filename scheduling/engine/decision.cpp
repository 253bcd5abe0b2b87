#include "usher/scheduling/engine/decision.hpp"

#include "usher/plugins/runtime/guard.hpp"
#include "usher/scheduling/engine/class_shortlist.hpp"
#include "usher/scheduling/engine/total_shortlist.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

using plugins::attempt_error;
using plugins::candidate;

constexpr std::size_t max_remembered_bases = 4096;
/// The first repeat settles the surveys, and the second the ranges that depend on them.
constexpr unsigned max_repeats = 2;

/// Where a plugin has no signature that lasts, pods with the same labels are likeliest to be alike.
std::string basis_key(const plugins::profile& profile, const plugins::attempt& attempt) {
  auto key = model::wire::encode(profile.scheduler_name);
  for (const auto& [position, signature] : attempt.scores) {
    model::wire::put(key, position);
    const auto& plugin = profile.score[position];
    if (plugin->surveys())
      model::wire::put(key, plugin->survey_key(attempt.score_notes[plugin.id]));
    if (plugin->surveys() || plugin->normalizes() == plugins::normalization::by_range)
      model::wire::put(key,
                       signature && !signature->is_volatile ? signature.hash() : attempt.pod->labels.hash());
  }
  return key;
}

} // namespace

decision::decision(const plugins::profile& profile, plugins::attempt_ptr attempt, const shard_pool& shards,
                   const plugins::node_table& nodes, basis_memory& memory, brief asked)
  : profile_(&profile), attempt_(std::move(attempt)), shards_(&shards), nodes_(&nodes), memory_(&memory),
    brief_(asked), is_divided_(shards.serving().size() > 1), questions_(shards.serving().back() + 1),
    answers_(questions_.size()) {
  if (is_divided_)
    memory_key_ = basis_key(profile, *attempt_);
  if (shards.has_workers() && is_divided_)
    attempt_.encode_now();
  if (brief_.by_class)
    ask_all(phase::classes);
  else if (!attempt_->tries_nominated_first())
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
  if (phase_ == phase::classes)
    return conclude_classes();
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
                 .depth = depth_for_a_shard(),
                 .number = brief_.number,
                 .wants_scores = brief_.wants_scores,
                 .by_class = next == phase::classes};
  asked.diagnose &= !asked.by_class;
  if (const auto known = is_divided_ ? memory_->find(memory_key_) : memory_->end(); known != memory_->end())
    asked.expected = known->second;
  if (next == phase::diagnosis || !attempt_->only_nodes || !is_divided_ ||
      attempt_->only_nodes->size() > 64) {
    for (const auto shard : shards_->serving())
      questions_[shard] = asked;
    return;
  }
  // No other shard could win. The first is asked if there is none, for PreFilter's verdict.
  for (const auto& node : *attempt_->only_nodes)
    questions_[shards_->shard_of(node)] = asked;
  if (attempt_->only_nodes->empty())
    questions_[shards_->serving().front()] = asked;
}

/// The best nodes are spread evenly over the shards, so each names twice its share. If one has more of them,
/// the list is shorter.
std::uint32_t decision::depth_for_a_shard() const {
  const auto share = static_cast<std::uint32_t>(2 * std::size_t{brief_.length()} / shards_->serving().size());
  return std::min(brief_.length(), share + 2);
}

std::optional<plugins::outcome> decision::conclude_classes() {
  std::optional<shortlist::choice> chosen;
  plugins::candidate winner;
  try {
    shortlist_ = class_shortlist::of(*profile_, attempt(), answers_, *nodes_);
    chosen = shortlist_ ? shortlist_->choose(*attempt_, *nodes_, brief_.wants_scores) : std::nullopt;
    if (chosen)
      winner = winner_of(*profile_, *attempt_, *nodes_, *chosen);
  } catch (
    const std::exception&) { // A broken rule may cost a shard, which is asked next, but not this actor.
    chosen.reset();
  }
  if (chosen) {
    summary_ = std::move(chosen->summary);
    return winner;
  }
  shortlist_.reset();
  if (!brief_.wants_reasons) // It is not this pod's turn, so only the list was wanted.
    return plugins::diagnosis{};
  brief_.depth = 1;
  ask_all(phase::all_nodes);
  return std::nullopt;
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

  if (is_divided_)
    basis_ = merged_basis(*profile_, *attempt_, answers_);
  if (is_divided_ && ask_again_unless_on(basis_)) {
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
  const auto wanted = attempt_->query.best_nodes;
  const bool has_totals = !needs_all_scores(*profile_, *attempt_);
  if (brief_.depth > 1 && !unopposed && has_totals && wanted == 0)
    make_shortlist(feasible);
  auto all = std::move(answers_.front().candidates);
  for (auto& reply : std::span{answers_}.subspan(1)) {
    const auto needed =
      has_totals && wanted == 0 ? std::min<std::size_t>(2, reply.candidates.size()) : reply.candidates.size();
    std::ranges::move(std::span{reply.candidates}.first(needed), std::back_inserter(all));
  }
  summary_.feasible = feasible;
  if (has_totals) {
    if (wanted > 0)
      return plugins::best_nodes::of(std::move(all), wanted, feasible);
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

void decision::make_shortlist(std::uint64_t feasible) {
  std::vector<ranked_nodes::part> parts;
  for (const auto& reply : answers_)
    if (reply.feasible > 0)
      parts.push_back({reply.candidates, reply.feasible > reply.candidates.size()});
  shortlist_ = std::make_unique<total_shortlist>(
    *profile_, attempt(), is_divided_ ? basis_ : answers_[shards_->serving().front()].own,
    ranked_nodes{parts, *nodes_}, feasible);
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
                           .depth = depth_for_a_shard(),
                           .number = brief_.number,
                           .wants_scores = brief_.wants_scores};
  if (memory_->size() >= max_remembered_bases)
    memory_->clear();
  (*memory_)[memory_key_] = std::move(expected);
  return true;
}

} // namespace usher::scheduling
