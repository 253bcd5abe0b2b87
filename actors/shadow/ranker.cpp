#include "usher/actors/shadow/ranker.hpp"

#include <algorithm>

namespace usher::actors {

std::optional<ranker::position> ranker::rank(const model::pod_ptr& pod, const std::string& node) {
  using plugins::candidate;
  auto attempt = prepare(*profiles_->of(*pod), pod, *cluster_);
  attempt.query.tries_nominated_first = false;
  for (attempt.query.best_nodes = 32;;
       attempt.query.best_nodes *= 8) { // Most choices are among the first few.
    const auto outcome = engine_.decide(std::make_shared<const plugins::attempt>(attempt));
    const auto* found = std::get_if<plugins::best_nodes>(&outcome);
    if (found == nullptr)
      return std::nullopt;
    if (node == pod->nominated_node) // It wins unscored.
      return position{1, found->feasible, 0, node};
    const auto& best = found->nodes;
    if (const auto own = std::ranges::find(best, node, &candidate::node); own != best.end()) {
      const auto above = std::ranges::find(best, own->total, &candidate::total) - best.begin();
      return position{static_cast<std::uint64_t>(above) + 1, found->feasible, best.front().total - own->total,
                      best.front().node};
    }
    if (best.size() < attempt.query.best_nodes)
      return std::nullopt;
  }
}

} // namespace usher::actors
