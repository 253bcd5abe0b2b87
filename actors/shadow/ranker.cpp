#include "usher/actors/shadow/ranker.hpp"

namespace usher::actors {

using plugins::candidate;

ranker::ranker(plugins::profiles_ptr profiles, const plugins::node_table& cluster)
  : profiles_(std::move(profiles)), engine_(profiles_, {}) {
  cluster.for_each_named([&](const std::string& name, const plugins::node_info& row) {
    if (row.node)
      follow(plugins::node_change{nullptr, row.node});
    if (row.fittings)
      follow(plugins::fittings_change{name, row.fittings});
    for (const auto& each : row.pods)
      follow(plugins::placement_change{name, nullptr, each.pod});
    for (const auto& each : row.nominees)
      follow(plugins::placement_change{.node = name, .after = each, .is_nomination = true});
  });
}

void ranker::follow(const plugins::change& what) {
  if (!std::holds_alternative<plugins::object_change>(what) &&
      !std::holds_alternative<plugins::pending_change>(what))
    engine_.handle({.changes = {what}});
}

std::optional<ranker::standing> ranker::rank(const model::pod_ptr& pod, const std::string& node,
                                             const plugins::node_table& cluster) {
  const auto& rules = *profiles_->of(*pod);
  const auto plan = std::make_shared<const plugins::attempt>(prepare(rules, pod, cluster));
  for (std::uint32_t depth = 32;; depth *= 8) { // Most choices are among the first few.
    auto answer = std::move(engine_.handle({.questions = {{.plan = plan, .depth = depth}}}).answers.at(0));
    auto& best = answer.candidates;
    if (!answer.filter_error.empty() || !answer.score_error.empty() || !plan->pre_score_error.empty())
      return std::nullopt;
    if (needs_all_scores(rules, *plan)) {
      std::ranges::sort(best, {}, &candidate::node);
      if (normalize_scores(rules, *plan, best))
        return std::nullopt;
      std::ranges::sort(best, &candidate::beats);
    }
    if (node == pod->nominated_node && !best.empty()) // It wins unscored.
      return standing{1, answer.feasible, 0, node};
    if (const auto own = std::ranges::find(best, node, &candidate::node); own != best.end()) {
      const auto above = std::ranges::find(best, own->total, &candidate::total) - best.begin();
      return standing{static_cast<std::uint64_t>(above) + 1, answer.feasible, best.front().total - own->total,
                      best.front().node};
    }
    if (best.size() < depth || best.size() == answer.feasible)
      return std::nullopt;
  }
}

} // namespace usher::actors
