#include "usher/scheduling/engine/rounds.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

/// Where looking ahead has been of no use, it is tried again once in so many runs.
constexpr std::size_t runs_between_tries = 16;
/// Beside so much work a round costs nothing, and changes and the binder are waiting.
constexpr auto longest_run = std::chrono::milliseconds{50};

} // namespace

std::optional<plugins::candidate> rounds::recall(const plugins::profile& profile,
                                                 const plugins::attempt& attempt,
                                                 const plugins::node_table& nodes) {
  const auto key = lists_.empty() ? std::nullopt : shortlist::key_of(profile, attempt);
  const auto list = key ? lists_.find(*key) : lists_.end();
  if (list == lists_.end())
    return std::nullopt;
  auto winner = list->second.nodes.winner();
  summary_ = list->second.nodes.summary();
  try {
    if (wants_scores_ && summary_.is_contested()) {
      auto two = list->second.nodes.best_two(nodes);
      if (!two)
        return std::nullopt;
      summary_.best = std::move(*two);
    }
    winner.choices = choose_on(profile, attempt, nodes, *nodes.find(winner.node));
  } catch (const std::exception&) { // As in `sift`.
    return std::nullopt;
  }
  ++recalled_;
  if (key->pod != nullptr) // It can serve no other.
    lists_.erase(list);
  return winner;
}

std::size_t rounds::choose_reach() {
  if (recalled_ < foreseen_)
    reach_ = (reach_ + recalled_) / 2;
  else if (foreseen_ > 0)
    reach_ = std::min(2 * reach_, longest_reach);
  if (reach_ == 0 && ++runs_ % runs_between_tries == 0)
    reach_ = 1;
  return reach_;
}

void rounds::begin(const plugins::profile_set& profiles, const plugins::attempt_ptr& attempt,
                   std::span<const model::pod_ptr> following, const plugins::node_table& nodes) {
  foreseen_ = recalled_ = 0;
  work_ = {};
  if (following.empty()) {
    open(*profiles.of(*attempt->pod), {.attempt = attempt});
    return;
  }
  std::vector<need> needs{{shortlist::key_of(*profiles.of(*attempt->pod), *attempt), attempt}};
  foreseen_ = look_ahead(needs, profiles, following, nodes);
  for (auto& each : needs)
    if (const auto& profile = *profiles.of(*each.attempt->pod); !each.is_met)
      open(profile, std::move(each));
}

void rounds::begin_among_alike(const plugins::profile& profile, const plugins::attempt_ptr& attempt) {
  const auto reach = choose_reach();
  auto key = reach > 0 ? shortlist::key_of(profile, *attempt) : std::nullopt;
  foreseen_ = key ? reach : 0;
  recalled_ = 0;
  work_ = {};
  open(profile, {std::move(key), attempt, static_cast<std::uint32_t>(foreseen_ + 1)});
}

void rounds::open(const plugins::profile& profile, need asked) {
  const bool has_turn = open_.empty();
  const decision::brief brief{.number = ++last_number_,
                              .depth = asked.depth,
                              .wants_reasons = has_turn,
                              .wants_runner_up = wants_scores_,
                              .wants_scores = wants_scores_ && has_turn};
  open_.push_back({std::move(asked.key), {profile, std::move(asked.attempt), *shards_, bases_, brief}});
}

std::size_t rounds::look_ahead(std::vector<need>& needs, const plugins::profile_set& profiles,
                               std::span<const model::pod_ptr> following,
                               const plugins::node_table& nodes) const {
  std::uint32_t seen = 0;
  for (const auto& pod : following) {
    const auto& profile = *profiles.of(*pod);
    auto attempt = std::make_shared<const plugins::attempt>(prepare(profile, pod, nodes));
    auto key = shortlist::key_of(profile, *attempt);
    if (!key) // It will need a round of its own.
      break;
    const auto alike = std::ranges::find_if(
      needs, [&](const need& each) { return each.key && each.key->attempt == key->attempt; });
    // So will a second replica that is spread, as the first one changes the counts in its attempt.
    if (alike != needs.end() && alike->key != key)
      break;
    ++seen;
    const auto depth = seen + 1; // Each pod before it may take one node off the list.
    const auto kept = lists_.find(*key);
    const bool is_met = kept != lists_.end() && kept->second.nodes.depth() >= depth;
    if (alike == needs.end()) {
      needs.push_back({std::move(key), std::move(attempt), depth, is_met});
    } else {
      alike->depth = depth;
      alike->is_met &= is_met;
    }
  }
  return seen;
}

std::vector<question> rounds::questions_for(std::size_t shard) const {
  std::vector<question> asked;
  for (const auto& each : open_)
    if (const auto* question = each.steps.question_for(shard))
      asked.push_back(*question);
  return asked;
}

std::optional<plugins::outcome> rounds::record(std::size_t shard, shard_reply reply) {
  for (auto& answer : reply.answers) {
    if (const auto from_last = last_number_ - answer.number; from_last < open_.size()) {
      auto& asker = open_[open_.size() - 1 - from_last];
      asker.result = asker.steps.record(shard, std::move(answer));
    }
  }
  work_ += model::duration{reply.busy_nanoseconds};
  const auto is_decided = [](const open_decision& each) { return each.result.has_value(); };
  if (open_.empty() || !is_decided(open_.front()) ||
      (work_ < longest_run && !std::ranges::all_of(open_, is_decided)))
    return std::nullopt;
  for (auto& [key, steps, result] : open_)
    if (auto list = steps.take_shortlist(); list && key)
      lists_.insert_or_assign(std::move(*key), kept_list{std::move(*list)});
  summary_ = open_.front().steps.take_summary();
  auto outcome = std::move(open_.front().result);
  open_.clear();
  return outcome;
}

template <class Test>
void rounds::sift(Test holds) {
  try {
    for (auto each = lists_.begin(); each != lists_.end();)
      each = holds(each->second) ? std::next(each) : lists_.erase(each);
  } catch (const std::exception&) { // A broken rule may cost a shard, which is asked next, but never the
                                    // coordinator.
    lists_.clear();
  }
}

void rounds::before_assume(const plugins::node_table& nodes, const std::string& node) {
  sift([&](kept_list& list) {
    list.before_assume = list.nodes.appraise(nodes, *nodes.find(node));
    return true;
  });
}

void rounds::after_assume(const plugins::node_table& nodes, const std::string& node) {
  sift([&](kept_list& list) {
    return list.before_assume && list.nodes.follow(*list.before_assume, nodes, *nodes.find(node));
  });
}

void rounds::notice(const plugins::change& what) {
  const auto* placed = std::get_if<plugins::placement_change>(&what);
  const auto* object = std::get_if<plugins::object_change>(&what);
  // What does not reach the shards can only change an attempt, and so its key.
  const bool is_harmless = std::holds_alternative<plugins::pending_change>(what) ||
                           (placed != nullptr && (placed->is_cosmetic || placed->chosen_at != 0)) ||
                           (object != nullptr && !shards_->carries(object->key().kind));
  if (!is_harmless)
    lists_.clear();
}

void rounds::forget() {
  bases_.clear();
  lists_.clear();
}

} // namespace usher::scheduling
