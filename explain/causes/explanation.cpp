#include "usher/explain/causes/explanation.hpp"

#include "usher/plugins/extenders/extender_plugin.hpp"

#include <algorithm>

namespace usher::explain {

plugins::attempt explanation::attempt_for(model::pod_ptr pod, const plugins::node_table& cluster) const {
  auto result = prepare(*profile, std::move(pod), cluster);
  if (gang)
    confine(result, *profile, gang->within);
  return result;
}

std::optional<std::size_t> explanation::position_of(const std::string& name) const {
  const auto found = std::ranges::find(ranking.feasible, name, &plugins::candidate::node);
  return found == ranking.feasible.end() ? std::nullopt
                                         : std::optional<std::size_t>{found - ranking.feasible.begin()};
}

std::vector<std::pair<std::string, std::int64_t>>
explanation::points_of(const plugins::candidate& fitting) const {
  std::vector<std::pair<std::string, std::int64_t>> points;
  for (std::size_t i = 0; i < fitting.scores.size(); ++i) {
    const auto& plugin = profile->score[attempt.scores[i].position];
    points.emplace_back(profile->name_of(plugin.id), std::int64_t{plugin.weight} * fitting.scores[i]);
  }
  for (const auto& [name, bonus] : attempt.query.extra_points)
    if (name == fitting.node)
      points.emplace_back(plugins::extender_plugin::name, bonus);
  return points;
}

} // namespace usher::explain
