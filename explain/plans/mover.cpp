#include "usher/explain/plans/mover.hpp"

#include "usher/explain/sandbox/node_choice.hpp"
#include "usher/scheduling/moves/placement_trial.hpp"
#include "usher/scheduling/moves/rule_check.hpp"

#include <cmath>
#include <queue>

namespace usher::explain {

namespace {

/// Gives the candidates by rank. One that is put back comes again after the others with the same whole part.
class candidate_order {
public:
  struct candidate {
    std::int64_t harm = 0; ///< Above zero if it has been put back.
    double rank = 0;
    node_index host = no_node;
    bool operator>(const candidate& other) const {
      return std::tie(harm, rank, host) > std::tie(other.harm, other.rank, other.host);
    }
  };

  explicit candidate_order(std::vector<std::pair<double, node_index>>& ranked) : ranked_(ranked) {
    std::ranges::make_heap(ranked_, std::greater{});
  }

  std::optional<candidate> take() {
    if (!put_back_.empty() &&
        (ranked_.empty() || std::floor(ranked_.front().first) > std::floor(put_back_.top().rank))) {
      const auto next = put_back_.top();
      put_back_.pop();
      return next;
    }
    if (ranked_.empty())
      return std::nullopt;
    std::ranges::pop_heap(ranked_, std::greater{});
    const candidate next{0, ranked_.back().first, ranked_.back().second};
    ranked_.pop_back();
    return next;
  }

  void put_back(const candidate& taken) { put_back_.push(taken); }

private:
  std::vector<std::pair<double, node_index>>& ranked_;
  std::priority_queue<candidate, std::vector<candidate>, std::greater<>> put_back_;
};

} // namespace

std::vector<mover::admission>& mover::admissions_of(pod_index index) {
  constexpr std::size_t most_bytes = 64 << 20;
  const auto key = cluster_.pod(index).node_choice;
  if (admissions_.size() * cluster_.nodes().size() > most_bytes && !admissions_.contains(key))
    admissions_.clear();
  auto& known = admissions_[key];
  if (known.empty())
    for (const auto& each : cluster_.nodes())
      known.push_back(each.takes_pods ? admission::unknown : admission::refused);
  return known;
}

bool mover::admits(const model::pod& arriving, node_index host, admission& known) const {
  if (const auto& node = *cluster_.node(host).row->node; known == admission::unknown)
    known = selects(arriving, node) && tolerates(arriving, node) ? admission::admitted : admission::refused;
  return known == admission::admitted;
}

bool mover::admits(pod_index index, node_index host) {
  auto& known = admissions_of(index)[host];
  return known == admission::unknown ? admits(*cluster_.arriving(index), host, known)
                                     : known == admission::admitted;
}

void mover::list_candidates(pod_index index, const move_order& order) {
  const auto& pod = cluster_.pod(index);
  const auto& admissions = admissions_of(index);
  const bool minds_load = order.load_gap && cluster_.has_load();
  const auto gap = order.load_gap.value_or(0);
  bool has_hot_room = false;
  candidates_.clear();
  const auto consider = [&](node_index host) {
    const auto& node = cluster_.node(host);
    if (!fits_in(pod.need, node.free) || admissions[host] == admission::refused || host == pod.node)
      return;
    if (minds_load) {
      const auto above = cluster_.load_above(node, gap);
      if ((pod.use.cpu > 0 && pod.use.cpu + above.cpu > 0) ||
          (pod.use.memory > 0 && pod.use.memory + above.memory > 0)) {
        has_hot_room = has_hot_room || order.rank(host) < move_order::never;
        return;
      }
    }
    if (const double rank = order.rank(host); rank < move_order::never)
      candidates_.emplace_back(rank, host);
  };
  for (const auto host : order.among)
    consider(host);
  for (node_index host = 0; order.among.empty() && host < admissions.size(); ++host)
    consider(host);
  refusal_ = has_hot_room ? "the nodes with room would get too much load" : "no node that would do has room";
}

bool mover::move(pod_index index, const move_order& order) {
  if (cluster_.request().stop.stop_requested())
    throw plan_abandoned{};
  const auto& pod = cluster_.pod(index);
  if (pod.node != no_node && !pod.may_move()) {
    refusal_ = pod.pin.empty() ? "it is moved already" : "it " + pod.pin;
    return false;
  }
  list_candidates(index, order);
  if (candidates_.empty())
    return false;
  auto& table = cluster_.transaction();
  plan_step step{index, no_node, order.goal, order.why, order.spares_soft_rules, order.room};
  step.mark = table.mark();
  auto arriving = cluster_.arriving(index);
  if (pod.node != no_node)
    table.evict(pod.placed->uid, *cluster_.node(pod.node).row);
  if (!try_candidates(index, order, step, arriving)) {
    table.take_back(step.mark);
    table.take_changes();
    return false;
  }
  cluster_.record(std::move(step), std::move(arriving));
  return true;
}

bool mover::try_candidates(pod_index index, const move_order& order, plan_step& step,
                           const model::pod_ptr& arriving) {
  const auto& pod = cluster_.pod(index);
  scheduling::placement_trial trial{cluster_.request().profiles, arriving, cluster_.transaction(),
                                    pod.within.get()};
  if (!trial.refusal().empty()) {
    refusal_ = trial.refusal();
    return false;
  }
  std::optional<scheduling::rule_check> rules;
  if (pod.node != no_node)
    rules.emplace(pod.rules->all, *pod.placed, cluster_.node(pod.node).row->row, *arriving, cluster_.table());

  auto& admissions = admissions_of(index);
  std::vector<const plugins::node_info*> best;
  std::tuple<std::int64_t, std::int64_t, bool, double> merit;
  bool has_reason = false;
  candidate_order candidates{candidates_};
  for (std::size_t passed = 0; passed < order.choices;) {
    const auto next = candidates.take();
    if (!next)
      break;
    const auto [harm, rank, host] = *next;
    if (!admits(*arriving, host, admissions[host]))
      continue;
    const auto& row = *cluster_.node(host).row;
    const auto effect = rules ? rules->effect_on(row.row) : scheduling::move_effect{};
    const auto* harmed =
      effect.harmed_hard != nullptr || !order.spares_soft_rules ? effect.harmed_hard : effect.harmed_soft;
    if (harmed == nullptr && effect.harmed_soft != nullptr && harm == 0) {
      candidates.put_back({1 + effect.crowding + std::max<std::int64_t>(0, -effect.soft_gain), rank, host});
      continue;
    }
    const auto answer = harmed == nullptr ? trial.filter(row) : plugins::verdict{};
    if (harmed != nullptr || !answer.passed()) {
      if (!std::exchange(has_reason, true))
        refusal_ = harmed != nullptr ? "that would harm " + harmed->text() : answer.message();
      continue;
    }
    ++passed;
    const std::tuple own{effect.hard_gain, effect.soft_gain, harm == 0, -std::floor(rank)};
    if (best.empty() || own > merit)
      std::tie(best, merit) = std::pair{std::vector{&row}, own};
    else if (own == merit)
      best.push_back(&row);
  }
  if (best.empty())
    return false;
  const auto& winner = *best[trial.best_of(best)];
  step.to = cluster_.index_of(winner);
  step.lowers_skew = std::get<0>(merit) > 0 || std::get<1>(merit) > 0;
  if (rules && !order.spares_soft_rules)
    rules->effect_on(winner.row, &step.given_up);
  if (trial.place(winner))
    return true;
  refusal_ = trial.refusal();
  return false;
}

bool mover::repeat(const plan_step& earlier) {
  return move(earlier.pod, {.goal = earlier.goal,
                            .why = earlier.why,
                            .rank = [](node_index) { return 0.0; },
                            .spares_soft_rules = earlier.spares_soft_rules,
                            .room = earlier.room,
                            .among = {&earlier.to, 1}});
}

} // namespace usher::explain
