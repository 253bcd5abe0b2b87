#include "usher/explain/plans/goals.hpp"

#include <fmt/core.h>

namespace usher::explain {
namespace {

using plugins::cpu_and_memory;
using plugins::rebalancing_settings;

/// Moves that leave a node hot are worth making only if they take so much off its share.
constexpr double least_relief = 0.05;
/// A pod that uses less of its node is not worth moving.
constexpr double least_share = 0.0025;

class node_relief {
public:
  node_relief(working_cluster& cluster, mover& moves, node_index host)
    : cluster_(cluster), mover_(moves), host_(cluster.node(host)),
      why_(fmt::format("{} has a load of {:.0f}%", host_.name(), 100 * host_.load_share())) {}

  /// Why the node stays hot, if it does. The last move aims some way below the limit.
  std::optional<std::string> run() && {
    const auto before = cluster_.steps().size();
    const double share = host_.load_share();
    auto left = host_.workloads;
    std::ranges::stable_sort(left, {}, [&](pod_index each) { return cluster_.pod(each).cost(); });
    for (auto next = choose(left); next != left.end(); next = choose(left)) {
      move(*next);
      left.erase(next);
    }
    if (!cluster_.is_hot(host_))
      return std::nullopt;
    if (share - host_.load_share() < least_relief)
      cluster_.take_back(before);
    return obstacle_.empty() ? "none of its pods uses enough to be worth moving" : obstacle_;
  }

private:
  /// Of the resources that are above the aim.
  double share_of(const plan_pod& pod, cpu_and_memory above) const {
    const auto part = [](std::int64_t use, std::int64_t excess, std::int64_t all) {
      return excess > 0 && all > 0 ? static_cast<double>(use) / static_cast<double>(all) : 0;
    };
    return part(pod.use.cpu, above.cpu, host_.allocatable.cpu) +
           part(pod.use.memory, above.memory, host_.allocatable.memory);
  }

  /// The smallest that is enough, or else the largest.
  std::vector<pod_index>::iterator choose(std::vector<pod_index>& left) const {
    auto above = cluster_.load_above(host_, rebalancing_settings::gap / 2);
    const auto hot = cluster_.load_above(host_, 0);
    above = {hot.cpu > 0 ? above.cpu : 0, hot.memory > 0 ? above.memory : 0};
    const auto rank = [&](pod_index each) {
      const auto& pod = cluster_.pod(each);
      const bool is_enough = pod.use.cpu >= above.cpu && pod.use.memory >= above.memory;
      return std::tuple{share_of(pod, above) < least_share, !is_enough,
                        share_of(pod, above) * (is_enough ? 1 : -1)};
    };
    const auto best = std::ranges::min_element(left, {}, rank);
    return best == left.end() || std::get<0>(rank(*best)) ? left.end() : best;
  }

  void move(pod_index index) {
    const auto rank = [&](node_index other) {
      return mover_.cost_of_filling(other) + std::clamp(cluster_.node(other).load_share(), 0.0, 0.999);
    };
    if (mover_.move(index, {.goal = plugins::goal::load,
                            .why = why_,
                            .rank = rank,
                            .spares_soft_rules = cluster_.pursues(plugins::goal::spread),
                            .load_gap = rebalancing_settings::gap}))
      return;
    if (obstacle_.empty())
      obstacle_ =
        fmt::format("{} cannot go: {}", cluster_.pod(index).original->full_name(), mover_.refusal());
  }

  working_cluster& cluster_;
  mover& mover_;
  const plan_node& host_;
  std::string why_;
  std::string obstacle_;
};

} // namespace

unmet_goals relieve_hot_nodes(working_cluster& cluster, mover& moves) {
  const auto& live = cluster.request().live;
  std::vector<node_index> hot;
  for (node_index host = 0; host < cluster.nodes().size(); ++host)
    if (cluster.is_hot(cluster.node(host)) && (!live || live->were_hot.contains(cluster.node(host).name())))
      hot.push_back(host);
  std::ranges::stable_sort(hot, std::greater{},
                           [&](node_index host) { return cluster.node(host).load_share(); });
  unmet_goals unmet;
  for (const auto host : hot)
    if (const auto reason = node_relief{cluster, moves, host}.run())
      unmet.push_back(
        {plugins::goal::load, cluster.node(host).name(),
         fmt::format("its load stays at {:.0f}%; {}", 100 * cluster.node(host).load_share(), *reason)});
  return unmet;
}

} // namespace usher::explain
