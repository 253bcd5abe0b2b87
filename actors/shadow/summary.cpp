#include "usher/actors/shadow/summary.hpp"

#include "usher/explain/simulation/usage.hpp"
#include "usher/model/words.hpp"

#include <fmt/core.h>

namespace usher::actors {

std::vector<std::string> summary_of(const messages::shadow_tally& tally) {
  using model::counted;
  std::vector lines{
    fmt::format("{} seen: {} feasible ({} of them after a race), {}, {} undecided",
                counted(tally.feasible + tally.races + tally.disagreements + tally.undecided, "binding"),
                tally.feasible + tally.races, tally.races, counted(tally.disagreements, "disagreement"),
                tally.undecided)};
  const auto mean = [&](std::uint64_t sum) {
    return static_cast<double>(sum) / static_cast<double>(tally.ranked);
  };
  if (tally.ranked > 0)
    lines.push_back(fmt::format(
      "{} of {} ranked went to a best node; the mean rank is {:.1f}, {:.1f} points behind the best",
      explain::percent(mean(tally.best)), tally.ranked, mean(tally.sum_of_ranks),
      mean(tally.sum_of_points_behind)));
  for (const auto& [plugin, count] : tally.by_plugin) {
    lines.push_back(fmt::format("{} rejects {}", plugin, count));
    if (const auto last =
          std::ranges::find(tally.latest, plugin, &messages::shadow_tally::disagreement::plugin);
        last != tally.latest.end())
      lines.back() += fmt::format(", such as {} on {}: {}", last->pod, last->node, last->reason);
  }
  return lines;
}

} // namespace usher::actors
