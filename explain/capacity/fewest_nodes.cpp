#include "usher/explain/capacity/fewest_nodes.hpp"

#include <algorithm>

namespace usher::explain {

node_need find_fewest_nodes(const node_model& like, std::size_t pods_before,
                            const std::function<std::size_t(std::size_t)>& lacking) {
  // No pod needs more than a node of its own, though that may have to be in one of the zones.
  const auto most = std::min(scenario::most_new_nodes, pods_before * like.nodes.size());
  node_need best{like.text, 0, pods_before, pods_before};
  std::size_t too_few = 0;
  for (std::size_t tried = 0; best.pods_left > 0 && tried < most;) {
    const auto gain = pods_before - best.pods_left;
    const auto enough = gain == 0 ? 1 : (pods_before * best.nodes + gain - 1) / gain; // If each does as well.
    const auto last = std::exchange(tried, std::min(most, std::max(enough, tried * 2)));
    if (const auto left = lacking(tried); left < best.pods_left) {
      best.nodes = tried;
      best.pods_left = left;
      too_few = last;
    }
  }
  for (std::size_t step = 1; too_few + 1 < best.nodes; step = std::min(2 * step, most)) {
    const auto fewer = best.nodes - std::min(step, (best.nodes - too_few) / 2);
    if (const auto left = lacking(fewer); left <= best.pods_left) {
      best.nodes = fewer;
      best.pods_left = left;
    } else {
      too_few = fewer;
    }
  }
  return best;
}

} // namespace usher::explain
