#include "usher/actors/coordinator/moves/move_proof.hpp"

#include "usher/scheduling/moves/pins.hpp"
#include "usher/scheduling/moves/placement_trial.hpp"
#include "usher/scheduling/moves/replacement.hpp"
#include "usher/scheduling/moves/rule_check.hpp"

namespace usher::actors {
namespace {

using plugins::node_info;

/// False for a node that is not measured.
bool is_above(const node_info& node, plugins::cpu_and_memory more, plugins::load_limit limit) {
  auto load = plugins::measured_load_of(node);
  return load && !limit.reached_by(*load += more, *node.node).empty();
}

std::string objection_by_load(const scheduling::planned_move& move, plugins::load_limit hot,
                              const node_info& from, const node_info& to) {
  constexpr auto gap = plugins::rebalancing_settings::gap;
  if (move.goal == plugins::goal::load && !is_above(from, {}, {hot.cpu - gap, hot.memory - gap}))
    return move.from + " is no longer hot";
  const bool is_optional = move.goal == plugins::goal::load || move.goal == plugins::goal::consolidate;
  return is_optional && is_above(to, move.use, hot) ? move.to + " would get hot" : "";
}

std::string objection_in(scheduling::transaction& cluster, const scheduling::planned_move& move,
                         const model::pod& pod, const plugins::profiles_ptr& profiles) {
  const auto& table = cluster.nodes();
  const auto& [from, to] = std::tie(*table.find(move.from), *table.find(move.to));
  const auto replacement =
    std::make_shared<const model::pod>(scheduling::replacement_of(pod, scheduling::owner_of(pod, table)));
  cluster.evict(pod.uid, from);
  const auto effect =
    scheduling::rule_check{move.rules, pod, from.row, *replacement, table}.effect_on(to.row);
  for (const auto* harmed : {effect.harmed_hard, move.spares_soft_rules ? effect.harmed_soft : nullptr})
    if (harmed != nullptr)
      return "it would harm " + harmed->text();
  if (move.lowers_skew && effect.hard_gain <= 0 && effect.soft_gain <= 0)
    return "it would no longer lower a skew";
  scheduling::placement_trial trial{profiles, replacement, cluster};
  if (!trial.refusal().empty())
    return trial.refusal();
  if (const auto answer = trial.filter(to); !answer.passed())
    return move.to + " would not take it: " + answer.message();
  trial.place(to);
  return trial.refusal();
}

} // namespace

std::string objection_to(const scheduling::planned_move& move, const plugins::rebalancing_settings& settings,
                         clients& peers) {
  auto& cache = peers.cache;
  peers.publish_changes();
  const auto pod = cache.find(move.pod->uid);
  const auto* from = cache.nodes().find(move.from);
  const auto* to = cache.nodes().find(move.to);
  if (!pod || from == nullptr || to == nullptr)
    return "the pod or a node is gone";
  if (auto pin =
        pin_of(*pod, scheduling::pin_rules{cache.profiles().get(), settings.moves_jobs, true}, cache.nodes());
      !pin.empty())
    return "it " + pin;
  if (auto pin = scheduling::pin_of(*from->node); !pin.empty())
    return move.from + ' ' + pin;
  if (!scheduling::is_good_target(*to->node))
    return move.to + " is unwell, or may go away";
  if (auto objection = objection_by_load(move, settings.hot, *from, *to); !objection.empty())
    return objection;
  auto trial = cache.begin_transaction();
  auto objection = objection_in(trial, move, *pod, cache.profiles());
  trial.take_back();
  for (const auto& change : trial.take_changes()) // The nodes' load may have been worked out afresh.
    peers.shards.tell(change);
  return objection;
}

} // namespace usher::actors
