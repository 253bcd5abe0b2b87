#include "usher/explain/plans/planner.hpp"

#include "usher/explain/plans/goals.hpp"
#include "usher/explain/plans/misplacements.hpp"
#include "usher/model/objects/group_membership.hpp"

namespace usher::explain {
namespace {

using plugins::goal;
using step_list = std::vector<plan_step>;

constexpr int most_rounds = 12;
constexpr int most_passes_of_a_proof = 8;
/// After so many rounds whose joined moves have no order, no pod is moved a second time.
constexpr int most_failed_proofs = 2;

scheduling::cluster_figures figures_of(const working_cluster& cluster) {
  scheduling::cluster_figures found{.misplaced_pods = misplacements{cluster}.all().size()};
  for (const auto& node : cluster.nodes()) {
    const auto is_bound = [&](pod_index each) { return cluster.pod(each).home != no_node; };
    found.nodes_in_use += std::ranges::any_of(node.workloads, is_bound) ? 1 : 0;
    found.pods_with_room += node.workloads.size() - std::ranges::count_if(node.workloads, is_bound);
    found.hot_nodes += cluster.is_hot(node) ? 1 : 0;
    if (node.is_measured)
      found.highest_load = std::max(found.highest_load.value_or(0), node.load_share());
  }
  for (const auto& [rule, concerned] : cluster.rules().entries())
    if (rule->type == scheduling::pod_rule::kind::spread)
      found.broken_constraints +=
        scheduling::skew_counts{*rule, cluster.table()}.skew() > rule->max_skew ? 1 : 0;
  return found;
}

/// Each pod goes straight to its last node, at the turn of its first move.
step_list joined(std::span<const plan_step> steps) {
  step_list all;
  std::unordered_map<pod_index, std::size_t> positions;
  for (const auto& each : steps) {
    const auto [entry, is_new] = positions.try_emplace(each.pod, all.size());
    auto& first = is_new ? all.emplace_back(each) : all[entry->second];
    first.to = each.to;
    first.spares_soft_rules &= each.spares_soft_rules;
  }
  std::erase_if(all, [](const plan_step& each) { return each.from == each.to; });
  return all;
}

class planner {
public:
  planner(scheduling::transaction& table, const plan_request& request)
    : cluster_(table, request), mover_(cluster_) {}

  scheduling::plan run() && {
    place_those_that_fit(cluster_, mover_);
    result_.before = figures_of(cluster_);
    take_back_counted_wishes();
    first_step_ = cluster_.steps().size();
    for (const auto& node : cluster_.nodes())
      if (cluster_.is_hot(node))
        result_.hot.insert(node.name());
    pursue_goals(0);
    // A second plan may find the moves that had no order. On a small cluster, other ways to begin are tried.
    for (unsigned attempt = 1; failed_proofs_ > 0 && attempt <= cluster_.effort() / 4; ++attempt)
      pursue_goals(attempt);
    result_.after = figures_of(cluster_);
    list_steps();
    list_empty_nodes();
    return std::move(result_);
  }

private:
  /// Wanted pods that a rule counts could hide a skew of the real ones. So they come after that is mended.
  void take_back_counted_wishes() {
    const auto& wanted = cluster_.request().wanted;
    spreads_first_ = cluster_.pursues(goal::spread) && !wanted.empty() && !wanted.front()->labels.empty();
    if (!spreads_first_)
      return;
    const auto is_real = [&](const plan_step& each) {
      return each.pod < cluster_.pods().size() - wanted.size();
    };
    cluster_.take_back(std::ranges::count_if(cluster_.steps(), is_real));
    const auto with_room = result_.before.pods_with_room;
    result_.before = figures_of(cluster_);
    result_.before.pods_with_room = with_room;
  }

  void pursue_goals(unsigned attempt) {
    cluster_.take_back(first_step_);
    for (pod_index index = 0; index < cluster_.pods().size(); ++index)
      cluster_.edit(index).most_moves = plan_pod{}.most_moves;
    failed_proofs_ = 0;
    cluster_.first_variant = attempt * cluster_.effort();
    if (spreads_first_)
      spread(cluster_, mover_);
    for (int round = 0; round < most_rounds && (run_round() || cluster_.first_variant > 0); ++round)
      cluster_.first_variant = 0;
  }

  /// Returns whether it has found something to do.
  bool run_round() {
    const auto before = cluster_.steps().size();
    result_.unmet.clear();
    for (const auto each : cluster_.request().settings.goals) {
      const auto pursue = each == goal::defragment ? defragment
                          : each == goal::spread   ? spread
                          : each == goal::load     ? relieve_hot_nodes
                                                   : consolidate;
      std::ranges::move(pursue(cluster_, mover_), std::back_inserter(result_.unmet));
    }
    const bool has_moved = cluster_.steps().size() > before;
    if (std::ranges::any_of(cluster_.pods(), [](const plan_pod& each) { return each.moves > 1; }))
      join_moves(before);
    return has_moved;
  }

  /// If the joined moves have no order, only the steps up to `proved` are kept.
  void join_moves(std::size_t proved) {
    const std::span steps{cluster_.steps()};
    const step_list earlier(steps.begin() + static_cast<std::ptrdiff_t>(first_step_),
                            steps.begin() + static_cast<std::ptrdiff_t>(proved));
    auto all = joined(steps.subspan(first_step_));
    std::set<pod_index> repeaters;
    for (const auto& each : steps)
      if (cluster_.pod(each.pod).moves > 1)
        repeaters.insert(each.pod);
    const auto stuck = prove(std::move(all));
    if (stuck.empty())
      return;
    const bool has_culprit =
      std::ranges::any_of(stuck, [&](const plan_step& each) { return repeaters.contains(each.pod); });
    const bool gives_up = ++failed_proofs_ >= most_failed_proofs;
    for (pod_index index = 0; index < cluster_.pods().size(); ++index)
      if (gives_up || (!has_culprit && repeaters.contains(index)))
        cluster_.edit(index).most_moves = 1;
    for (const auto& each : stuck)
      cluster_.edit(each.pod).most_moves = 1;
    prove(earlier);
  }

  /// Starts again with these steps. One that fails is tried again after the others. Returns those that are
  /// left.
  step_list prove(step_list steps) {
    cluster_.take_back(first_step_);
    for (int pass = 0; pass < most_passes_of_a_proof; ++pass)
      if (std::erase_if(steps, [&](const plan_step& each) { return mover_.repeat(each); }) == 0)
        break;
    return steps;
  }

  scheduling::planned_room& room_for(pod_index first) {
    const auto [entry, is_new] = rooms_.try_emplace(first, result_.rooms.size());
    const auto& pod = *cluster_.pod(first).original;
    const auto gang = cluster_.pod(first).within ? group_of(pod) : std::nullopt;
    if (is_new)
      result_.rooms.push_back(
        {gang.value_or(model::object_key{model::resource::pods, pod.namespace_name, pod.name})});
    return result_.rooms[entry->second];
  }

  void list_steps() {
    for (const auto& each : cluster_.steps()) {
      const auto& pod = cluster_.pod(each.pod);
      auto* room = each.room ? &room_for(*each.room) : nullptr;
      const auto& to = cluster_.node(each.to).name();
      if (each.from == no_node && room != nullptr) {
        room->pods.emplace_back(pod.original, to);
        room->after_moves = result_.moves.size();
        continue;
      }
      result_.moves.push_back({pod.original, cluster_.node(each.from).name(), to, each.goal, each.why,
                               pod.rules->all, each.goal == goal::spread && each.lowers_skew,
                               each.spares_soft_rules, pod.use});
      for (const auto* rule : each.given_up)
        result_.moves.back().gives_up.push_back(rule->text());
      if (room != nullptr) {
        ++room->moves;
        result_.moves.back().room = room - result_.rooms.data();
      }
    }
  }

  void list_empty_nodes() {
    for (const auto& node : cluster_.nodes())
      if (cluster_.pursues(goal::consolidate) && node.workloads.empty() && node.pin.empty() &&
          find_label(node.row->node->labels, control_plane_label) == nullptr)
        (node.was_in_use ? result_.emptied : result_.empty).push_back(node.name());
  }

  working_cluster cluster_;
  mover mover_;
  std::size_t first_step_ = 0; ///< Those before it place the pending pods that fit anyway.
  bool spreads_first_ = false;
  int failed_proofs_ = 0;
  std::map<pod_index, std::size_t> rooms_;
  scheduling::plan result_;
};

} // namespace

scheduling::plan make_plan(scheduling::transaction& cluster, const plan_request& request) {
  return planner{cluster, request}.run();
}

} // namespace usher::explain
