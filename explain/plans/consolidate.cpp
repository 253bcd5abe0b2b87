#include "usher/explain/plans/goals.hpp"
#include "usher/explain/plans/room_maker.hpp"

#include <fmt/core.h>

namespace usher::explain {
namespace {

/// Making room on the nodes that stay is slow, and is given up after so many nodes in a row for which it
/// fails.
constexpr std::size_t most_failures_with_room = 32;

/// Empty if all its pods may be moved.
std::string pin_of_node(const working_cluster& cluster, const plan_node& host) {
  if (!host.pin.empty())
    return "it " + host.pin;
  if (find_label(host.row->node->labels, control_plane_label) != nullptr)
    return "it is of the control plane";
  if (host.row->has_promised_room())
    return "it has room that is promised to a pending pod";
  for (const auto index : host.workloads) {
    const auto& pod = cluster.pod(index);
    if (pod.home == no_node)
      return "it has the room for " + pod.original->full_name();
    if (!pod.may_move())
      return pod.original->full_name() + ' ' + (pod.pin.empty() ? "is moved there" : pod.pin);
  }
  return {};
}

class consolidator {
public:
  consolidator(working_cluster& cluster, mover& moves, variant way)
    : cluster_(cluster), mover_(moves), room_(cluster, moves), way_(way), tiers_(cluster.nodes().size()),
      reasons_(cluster.nodes().size()) {}

  unmet_goals run() && {
    const auto order = candidates();
    foresee(order);
    // As many nodes may go with no soft rule given up.
    if (cluster_.pursues(plugins::goal::spread) || (way_.number % 5 % 2 == 1 && has_soft_rules()))
      empty_in_turn(order);
    spares_soft_rules_ = false;
    if (!cluster_.pursues(plugins::goal::spread))
      empty_in_turn(order);
    unmet_goals kept;
    for (node_index host = 0; host < cluster_.nodes().size(); ++host)
      if (const auto& node = cluster_.node(host); !node.workloads.empty())
        kept.push_back({plugins::goal::consolidate, node.name(), std::move(reasons_[host])});
    return kept;
  }

private:
  bool has_soft_rules() const {
    return std::ranges::any_of(cluster_.rules().entries(),
                               [](const auto& each) { return !each.rule->is_hard; });
  }

  void empty_in_turn(const std::vector<node_index>& order) {
    for (const auto host : order)
      if (way_.number % 4 != 3 && !cluster_.node(host).workloads.empty())
        try_to_empty(host, false);
    std::size_t failures = 0;
    for (const auto host : order)
      if (failures < most_failures_with_room && !cluster_.node(host).workloads.empty())
        failures = try_to_empty(host, true) ? 0 : failures + 1;
  }

  amounts need_of(node_index host) const {
    amounts sum{};
    for (const auto index : cluster_.node(host).workloads)
      add_to(sum, cluster_.pod(index).need);
    return sum;
  }

  /// The most nodes go if the smallest do, and the fewest pods move if the emptiest do.
  std::vector<node_index> candidates() {
    std::vector<std::tuple<bool, double, double, double, node_index>> ranked;
    for (node_index host = 0; host < cluster_.nodes().size(); ++host) {
      const auto& node = cluster_.node(host);
      reasons_[host] = pin_of_node(cluster_, node);
      if (node.workloads.empty() || !reasons_[host].empty())
        continue;
      const double used = cluster_.scale().size_of(need_of(host));
      const double size = cluster_.scale().size_of(cluster_.scale().of(node.row->node->allocatable));
      const auto pods = static_cast<double>(node.workloads.size());
      const double first = way_.number == 0   ? size
                           : way_.number == 1 ? used
                           : way_.number == 2
                             ? pods
                             : (way_.number % 2 == 0 ? size : used) * (0.2 + way_.noise(host));
      ranked.emplace_back(node.takes_pods, first, pods, used, host);
    }
    std::ranges::sort(ranked);
    std::vector<node_index> order;
    order.reserve(ranked.size());
    for (const auto& each : ranked)
      order.push_back(std::get<4>(each));
    return order;
  }

  /// The nodes that are likely to be emptied get pods last, as those would have to go on.
  void foresee(const std::vector<node_index>& order) {
    for (const auto& node : cluster_.nodes())
      if (node.takes_pods && !node.workloads.empty())
        add_to(free_, node.free);
    auto left = free_;
    std::size_t going = 0;
    for (; going < order.size() && fits_in(loss_by(order[going]), left); ++going)
      add_to(left, loss_by(order[going]), -1);
    for (std::size_t i = 0; way_.number % 3 == 0 && i < going; ++i)
      tiers_[order[i]] = static_cast<double>(going - i);
  }

  /// What the free room of the nodes in use falls by if that one is emptied.
  amounts loss_by(node_index host) const {
    auto sum = need_of(host);
    if (cluster_.node(host).takes_pods)
      add_to(sum, cluster_.node(host).free);
    return sum;
  }

  bool try_to_empty(node_index host, bool makes_room) {
    const auto& node = cluster_.node(host);
    const auto loss = loss_by(host);
    if (!fits_in(loss, free_)) {
      reasons_[host] = "there is no room for its pods on other nodes that are in use";
      return false;
    }
    const auto rank_of = [&](node_index other) {
      return other == host || cluster_.node(other).workloads.empty() ? move_order::never : tiers_[other];
    };
    const move_order aside{.goal = plugins::goal::consolidate,
                           .why = "to empty " + node.name(),
                           .rank = rank_of,
                           .spares_soft_rules = spares_soft_rules_,
                           .load_gap = plugins::rebalancing_settings::gap};
    auto pods = node.workloads;
    std::ranges::stable_sort(pods, std::greater{}, [&](pod_index each) {
      return cluster_.scale().size_of(cluster_.pod(each).need) *
             (way_.number > 8 ? 0.5 + way_.noise(cluster_.pod(each), no_node) : 1);
    });
    const auto before = cluster_.steps().size();
    // So that making room does not cost many more moves than the node's own.
    const auto most_steps = before + std::max<std::size_t>(2 * pods.size(), pods.size() + 3);
    // A spread constraint or an affinity may let a pod go only after another has.
    for (bool has_moved = true; has_moved && !pods.empty();) {
      std::vector<pod_index> deferred;
      for (const auto index : pods) {
        auto own = aside;
        own.rank = [&](node_index other) {
          return rank_of(other) + (way_.number % 48 > 24 ? way_.noise(cluster_.pod(index), other)
                                                         : mover_.tightest_first(index, other));
        };
        if (mover_.move(index, own))
          continue;
        reasons_[host] =
          fmt::format("{} cannot go: {}", cluster_.pod(index).original->full_name(), mover_.refusal());
        const auto planned = cluster_.steps().size() + node.workloads.size();
        if (makes_room && planned < most_steps && room_.move(index, own, aside, most_steps - planned))
          continue;
        deferred.push_back(index);
        if (!depends_on_order(index, pods))
          return give_up(before);
      }
      has_moved = deferred.size() < pods.size();
      pods = std::move(deferred);
    }
    if (!pods.empty())
      return give_up(before);
    add_to(free_, loss, -1);
    return true;
  }

  bool depends_on_order(pod_index index, const std::vector<pod_index>& others) const {
    const auto& own = cluster_.pod(index).rules->all;
    return std::ranges::any_of(others, [&](pod_index other) {
      const auto& theirs = cluster_.pod(other).rules->all;
      return other != index && std::ranges::find_first_of(own, theirs) != own.end();
    });
  }

  bool give_up(std::size_t before) {
    cluster_.take_back(before);
    return false;
  }

  working_cluster& cluster_;
  mover& mover_;
  room_maker room_;
  variant way_;
  bool spares_soft_rules_ = true;
  amounts free_{}; ///< On the nodes that are in use and take pods.
  std::vector<double> tiers_;
  std::vector<std::string> reasons_;
};

} // namespace

unmet_goals consolidate(working_cluster& cluster, mover& moves) {
  const auto cost = [&] {
    const auto is_in_use = [](const plan_node& each) { return !each.workloads.empty(); };
    const auto gives_up = [](const plan_step& each) { return !each.given_up.empty(); };
    return std::pair{std::ranges::count_if(cluster.nodes(), is_in_use),
                     std::ranges::count_if(cluster.steps(), gives_up)};
  };
  return best_variant(
    cluster,
    [&](variant way) {
      return consolidator{cluster, moves, way}.run();
    },
    cost);
}

} // namespace usher::explain
