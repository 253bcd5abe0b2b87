#include "usher/actors/coordinator/clients/decision_history.hpp"

#include "usher/plugins/extenders/extender_plugin.hpp"

#include <algorithm>
#include <numeric>

namespace usher::actors {
namespace {

bool has_extender_points(const plugins::attempt& attempt) {
  return !attempt.query.extra_points.empty();
}

std::vector<std::int64_t> weighted_points(const plugins::binding& chosen, const plugins::candidate& node) {
  const auto& attempt = *chosen.attempt;
  std::vector<std::int64_t> points;
  points.reserve(attempt.scores.size() + 1);
  for (std::size_t index = 0; index < attempt.scores.size(); ++index)
    points.push_back(std::int64_t{chosen.profile->score[attempt.scores[index].position].weight} *
                     node.scores[index]);
  if (has_extender_points(attempt))
    points.push_back(node.total - std::accumulate(points.begin(), points.end(), std::int64_t{0}));
  return points;
}

} // namespace

decision_history::entry_number decision_history::add(const plugins::binding& chosen,
                                                     const scheduling::decision_summary& summary,
                                                     model::timestamp now) {
  if (!is_on_)
    return 0;
  entries_.reserve(budget::most_kept);
  auto& entry = last_ < budget::most_kept ? entries_.emplace_back() : entries_[last_ % budget::most_kept];
  const auto& pod = chosen.pod();
  entry.pod.assign(pod.namespace_name).append(1, '/').append(pod.name);
  entry.uid = pod.uid;
  entry.node = chosen.node;
  entry.time = now;
  entry.feasible = summary.feasible;
  entry.total = summary.total;
  entry.scores = summary.best.empty() ? nullptr : scores_of(chosen, summary);
  return ++last_;
}

void decision_history::forget(entry_number entry) {
  if (entry != 0 && last_ - entry < budget::most_kept)
    entries_[(entry - 1) % budget::most_kept] = {};
}

const messages::kept_decision* decision_history::find(std::string_view pod) const {
  for (std::size_t back = 1; back <= entries_.size() && !pod.empty(); ++back)
    if (const auto& each = entries_[(last_ - back) % budget::most_kept]; each.pod == pod)
      return &each;
  return nullptr;
}

std::shared_ptr<const messages::kept_scores>
decision_history::scores_of(const plugins::binding& chosen, const scheduling::decision_summary& summary) {
  const auto& profile = *chosen.profile;
  std::vector<std::string_view> names;
  names.reserve(chosen.attempt->scores.size() + 1);
  for (const auto& each : chosen.attempt->scores)
    names.emplace_back(profile.name_of(profile.score[each.position].id));
  if (has_extender_points(*chosen.attempt))
    names.push_back(plugins::extender_plugin::name);
  if (!last_plugins_ || !std::ranges::equal(*last_plugins_, names))
    last_plugins_ = std::make_shared<const std::vector<std::string>>(names.begin(), names.end());
  const auto& runner_up = summary.best.back();
  return std::make_shared<const messages::kept_scores>(
    messages::kept_scores{last_plugins_, weighted_points(chosen, summary.best.front()),
                          weighted_points(chosen, runner_up), runner_up.node});
}

} // namespace usher::actors
