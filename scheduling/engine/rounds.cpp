#include "usher/scheduling/engine/rounds.hpp"

#include "usher/plugins/framework/filter_node.hpp"
#include "usher/plugins/indexes/nominee_rows.hpp"

#include <algorithm>

namespace usher::scheduling {
namespace {

/// Where looking ahead has been of no use, it is tried again once in so many runs.
constexpr std::size_t runs_between_tries = 16;
constexpr std::uint32_t placements_remembered = 1024;
/// Beside so much work a round costs nothing, and changes and the binder are waiting.
constexpr auto longest_run = std::chrono::milliseconds{50};

bool goes_by_class(const attempt_likeness& likeness, const plugins::node_table& nodes) {
  return likeness.has_classes && nodes.index<plugins::nominee_rows>().all().empty();
}

} // namespace

std::optional<plugins::candidate> rounds::recall(const plugins::profile& profile,
                                                 const plugins::attempt& attempt,
                                                 const plugins::node_table& nodes) {
  try {
    if (attempt.is_pinned())
      return try_pinned(profile, attempt, nodes);
    const auto likeness = lists_.empty() ? std::nullopt : attempt_likeness::of(profile, attempt);
    const auto serves = [&](const kept_list& each) { return each.serves(*likeness); };
    const auto list = likeness ? std::ranges::find_if(lists_, serves) : lists_.end();
    auto chosen = list != lists_.end() ? list->nodes->choose(attempt, nodes, wants_scores_) : std::nullopt;
    if (!chosen)
      return std::nullopt;
    auto winner = winner_of(profile, attempt, nodes, *chosen);
    summary_ = std::move(chosen->summary);
    ++recalled_;
    if (list->key.pod != nullptr) // It can serve no other.
      lists_.erase(list);
    return winner;
  } catch (const std::exception&) { // As in `sift`.
    return std::nullopt;
  }
}

/// If the node does not pass, the shards say why.
std::optional<plugins::candidate> rounds::try_pinned(const plugins::profile& profile,
                                                     const plugins::attempt& attempt,
                                                     const plugins::node_table& nodes) {
  const auto* node = nodes.find(attempt.only_nodes.value().front());
  if (node == nullptr || !is_quick_to_judge(attempt) ||
      !filter_node(profile, attempt, nodes, *node).verdict.passed())
    return std::nullopt;
  summary_ = {.feasible = attempt.tries_nominated_first() ? 0U : 1U};
  ++recalled_;
  return winner_of(profile, attempt, nodes, {node->row});
}

std::size_t rounds::choose_reach() {
  if (recalled_ < foreseen_)
    reach_ = (reach_ + recalled_) / 2;
  else if (foreseen_ > 0)
    reach_ = std::min(2 * reach_, longest_reach);
  if (placements_seen_ > placements_remembered) {
    placements_seen_ /= 2;
    nodes_taken_ /= 2;
  }
  if (reach_ == 0 && ++runs_ % runs_between_tries == 0)
    reach_ = 1;
  return reach_;
}

void rounds::begin(const plugins::profile_set& profiles, const plugins::attempt_ptr& attempt,
                   std::span<const model::pod_ptr> following, const plugins::node_table& nodes) {
  foreseen_ = recalled_ = 0;
  work_ = {};
  const auto& profile = *profiles.of(*attempt->pod);
  if (following.empty()) {
    open(profile, {.attempt = attempt}, nodes);
    return;
  }
  std::vector<need> needs{{attempt_likeness::of(profile, *attempt), attempt}};
  foreseen_ = look_ahead(needs, profiles, following, nodes);
  for (auto& each : needs)
    if (const auto& own = *profiles.of(*each.attempt->pod); open_.empty() || !is_met(each))
      open(own, std::move(each), nodes);
}

void rounds::begin_among_alike(const plugins::profile& profile, const plugins::attempt_ptr& attempt,
                               const plugins::node_table& nodes) {
  // A second round for the same gang would have the shards work out a whole column for its signature.
  const auto usual = choose_reach();
  const auto reach = usual == 0 ? 0
                                : std::clamp<std::size_t>(std::max(attempt->query.members_to_place, 1U) - 1,
                                                          usual, longest_reach);
  const auto likeness = reach > 0 ? attempt_likeness::of(profile, *attempt) : std::nullopt;
  foreseen_ = likeness ? reach : 0;
  recalled_ = 0;
  work_ = {};
  const auto pods = static_cast<std::uint32_t>(foreseen_ + 1);
  open(profile, {likeness, attempt, pods, pods, likeness && goes_by_class(*likeness, nodes)}, nodes);
}

void rounds::open(const plugins::profile& profile, need asked, const plugins::node_table& nodes) {
  const bool has_turn = open_.empty();
  const decision::brief brief{.number = ++last_number_,
                              .depth = depth_for(asked),
                              .wants_reasons = has_turn,
                              .wants_runner_up = wants_scores_,
                              .wants_scores = wants_scores_ && has_turn,
                              .by_class = asked.by_class};
  auto attempt = std::move(asked.attempt);
  open_.push_back({std::move(asked), {profile, std::move(attempt), *shards_, nodes, bases_, brief}});
}

std::size_t rounds::look_ahead(std::vector<need>& needs, const plugins::profile_set& profiles,
                               std::span<const model::pod_ptr> following,
                               const plugins::node_table& nodes) const {
  std::uint32_t seen = 0;
  const need* last = &needs.front();
  for (const auto& pod : following) {
    need next{.likeness = last->likeness, .pods = 0};
    if (!last->likeness || last->likeness->exact.pod != nullptr || !are_replicas(*last->attempt->pod, *pod)) {
      if (!shards_
             ->has_workers()) // A round with an own shard costs less than a list for another kind of pod.
        break;
      const auto& profile = *profiles.of(*pod);
      next.attempt = std::make_shared<const plugins::attempt>(prepare(profile, pod, nodes));
      if (next.attempt->is_pinned() && is_quick_to_judge(*next.attempt)) {
        ++seen;
        continue;
      }
      next.likeness = attempt_likeness::of(profile, *next.attempt);
    }
    if (!next.likeness) // It will need a round of its own.
      break;
    const auto alike = std::ranges::find_if(
      needs, [&](const need& each) { return each.likeness && each.likeness->exact == next.likeness->exact; });
    // So will a second replica that is spread, unless its list can follow the counts.
    if (alike != needs.end() && next.likeness->has_counts) {
      alike->by_class = goes_by_class(*next.likeness, nodes);
      if (!alike->by_class)
        break;
    }
    auto& own = alike != needs.end() ? *alike : needs.emplace_back(std::move(next));
    ++own.pods;
    own.last_turn = ++seen + 1;
    last = &own;
  }
  return seen;
}

std::uint32_t rounds::depth_for(const need& wanted) const {
  const auto others = wanted.last_turn - wanted.pods;
  const auto twice_the_usual = 2 * others * nodes_taken_ / placements_seen_;
  return wanted.pods + std::min(others, twice_the_usual + 1);
}

bool rounds::is_met(const need& wanted) {
  const auto kept = std::ranges::find_if(lists_, [&](const kept_list& each) {
    return !wanted.by_class && each.serves(wanted.likeness.value()) &&
           each.nodes->outlasts(depth_for(wanted) - 1);
  });
  if (kept != lists_.end())
    kept->placements_left = std::max<std::size_t>(kept->placements_left, wanted.last_turn);
  return kept != lists_.end();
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
  for (auto& [asked, steps, result] : open_) {
    if (auto list = steps.take_shortlist(); list && asked.likeness) {
      const auto& likeness = *asked.likeness;
      std::erase_if(lists_, [&](const kept_list& each) { return each.serves(likeness); });
      lists_.push_back(
        {asked.by_class ? likeness.shape : likeness.exact, asked.by_class, asked.last_turn, std::move(list)});
    }
  }
  summary_ = open_.front().steps.take_summary();
  auto outcome = std::move(open_.front().result);
  open_.clear();
  return outcome;
}

template <class Test>
void rounds::sift(Test holds) {
  try {
    std::erase_if(lists_, [&](kept_list& each) { return !holds(each); });
  } catch (const std::exception&) { // A broken rule may cost a shard, which is asked next, but never the
                                    // coordinator.
    lists_.clear();
  }
}

void rounds::before_assume(const plugins::node_table& nodes, const std::string& node) {
  if (const auto* row = lists_.empty() ? nullptr : nodes.find(node))
    sift([&](kept_list& list) {
      if (--list.placements_left == 0 || !list.nodes->before_placement(nodes, *row))
        return false;
      ++placements_seen_;
      nodes_taken_ += list.nodes->had_the_node() ? 1 : 0;
      return true;
    });
}

void rounds::after_assume(const plugins::node_table& nodes, const std::string& node) {
  if (const auto* row = lists_.empty() ? nullptr : nodes.find(node))
    sift([&](kept_list& list) { return list.nodes->after_placement(nodes, *row); });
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
