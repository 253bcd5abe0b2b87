#pragma once

#include "usher/explain/plans/mover.hpp"

/// Each goal makes its moves on the cluster, and returns what it has had to leave.
namespace usher::explain {

/// Such a node is never removed.
inline constexpr std::string_view control_plane_label = "node-role.kubernetes.io/control-plane";

using unmet_goals = std::vector<scheduling::unmet_goal>;

/// Places the pending and the wanted pods that fit as things are.
void place_those_that_fit(working_cluster& cluster, mover& moves);
/// Clears room for the others, the more important first. A gang gets room for its minimum, or none.
unmet_goals defragment(working_cluster& cluster, mover& moves);
/// Mends affinities, then hard spread constraints, and then soft ones. It moves only the pods that they
/// count.
unmet_goals spread(working_cluster& cluster, mover& moves);
unmet_goals relieve_hot_nodes(working_cluster& cluster, mover& moves);
/// Empties nodes onto those that stay in use. It says of each of those why it stays.
unmet_goals consolidate(working_cluster& cluster, mover& moves);

/// One way of breaking ties. The first is the one that does best on its own, and has no noise.
struct variant {
  unsigned number = 0;

  /// From 0 to 1, and the same for the same arguments.
  double noise(std::uint64_t a, std::uint64_t b = 0) const {
    return number == 0 ? 0 : static_cast<double>(model::mix(model::mix(number, a), b) >> 11) * 0x1p-53;
  }
  double noise(const plan_pod& pod, std::uint64_t more = 0) const {
    return noise(model::mix(pod.owner, pod.node), more);
  }
};

/// Runs `pursue` for as many variants as the cluster is worth, and keeps the one after which `cost` is
/// lowest. Among those it is the one that has moved the fewest pods.
template <class Pursuit, class Cost>
unmet_goals best_variant(working_cluster& cluster, Pursuit pursue, Cost cost) {
  const auto before = cluster.steps().size();
  variant best;
  std::optional<std::pair<decltype(cost()), std::ptrdiff_t>> lowest;
  for (unsigned i = 0; cluster.effort() > 1 && i < cluster.effort(); ++i) {
    const variant each{cluster.first_variant + i};
    pursue(each);
    const std::pair own{cost(), std::ranges::count_if(
                                  cluster.pods(), [](const plan_pod& pod) { return pod.node != pod.home; })};
    if (!lowest || own < *lowest)
      std::tie(lowest, best) = std::pair{own, each};
    cluster.take_back(before);
  }
  return pursue(best);
}

} // namespace usher::explain
