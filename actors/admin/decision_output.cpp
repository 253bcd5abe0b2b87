#include "usher/actors/admin/decision_output.hpp"

#include "usher/explain/text/text_table.hpp"
#include "usher/model/words.hpp"

#include <boost/json/value.hpp>
#include <fmt/core.h>

#include <numeric>

namespace usher::actors {
namespace {

std::int64_t total_of_runner_up(const messages::kept_scores& scores) {
  return std::accumulate(scores.of_runner_up.begin(), scores.of_runner_up.end(), std::int64_t{0});
}

boost::json::object by_plugin(const messages::kept_scores& scores, const std::vector<std::int64_t>& points) {
  boost::json::object result;
  for (std::size_t i = 0; i < points.size(); ++i)
    result[(*scores.plugins)[i]] = points[i];
  return result;
}

std::string why_it_won(const messages::kept_decision& kept) {
  using budget = messages::decision_budget;
  if (kept.feasible == 0)
    return "The pod was nominated to it, so no other node was tried.";
  if (kept.feasible == 1)
    return "No other node fitted, so none was scored.";
  if (kept.is_partial())
    return fmt::format(
      "It was the best of {} nodes that fitted, with {} points. Only this part was kept: the "
      "runner-up and the points by plugin are kept for {} decisions at once, and {} a second.",
      kept.feasible, kept.total, budget::scored_at_once, budget::scored_a_second);
  const auto margin = kept.total - total_of_runner_up(*kept.scores);
  return fmt::format(
    "It was the best of {} nodes that fitted, {}.", kept.feasible,
    margin == 0 ? fmt::format("tied with {} and first in turn", kept.scores->runner_up)
                : fmt::format("{} ahead of {}", model::counted(margin, "point"), kept.scores->runner_up));
}

} // namespace

boost::json::value decision_json(const messages::found_decision& found) {
  using boost::json::value;
  const auto& kept = found.what;
  boost::json::object result{{"node", kept.node},
                             {"time", model::format_time(kept.time)},
                             {"millisecondsAgo", found.age / std::chrono::milliseconds{1}},
                             {"wonBy", kept.feasible == 0   ? "nomination"
                                       : kept.feasible == 1 ? "onlyFit"
                                                            : "score"},
                             {"feasibleNodes", kept.feasible == 0 ? value{} : value(kept.feasible)},
                             {"total", kept.feasible > 1 ? value(kept.total) : value{}},
                             {"scores", nullptr},
                             {"runnerUp", nullptr},
                             {"partial", kept.is_partial()}};
  if (const auto& scores = kept.scores) {
    result["scores"] = by_plugin(*scores, scores->of_winner);
    result["runnerUp"] = {{"node", scores->runner_up},
                          {"total", total_of_runner_up(*scores)},
                          {"scores", by_plugin(*scores, scores->of_runner_up)}};
  }
  return result;
}

std::string decision_text(const messages::kept_decision& kept) {
  auto text = explain::paragraph("",
                                 fmt::format("The scheduler chose {} at {}. {}", kept.node,
                                             model::format_time(kept.time), why_it_won(kept)),
                                 SIZE_MAX);
  if (!kept.scores)
    return text;
  const auto& scores = *kept.scores;
  explain::text_table table{"lrr"};
  table.add({"POINTS THEN", "chosen", "runner-up"});
  for (std::size_t i = 0; i < scores.plugins->size(); ++i)
    table.add(
      {(*scores.plugins)[i], std::to_string(scores.of_winner[i]), std::to_string(scores.of_runner_up[i])});
  table.add({"total", std::to_string(kept.total), std::to_string(total_of_runner_up(scores))});
  return text + '\n' + table.text("  ");
}

} // namespace usher::actors
