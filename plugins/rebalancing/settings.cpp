#include "usher/plugins/rebalancing/settings.hpp"

#include <fmt/format.h>

namespace usher::plugins {
namespace {

model::duration period_in(const model::field& source) {
  const auto span = source.time_span();
  if (span < std::chrono::seconds{1} || span > std::chrono::days{30})
    source.fail(model::quoted(source.text()) + " is out of range; use 1s to 720h");
  return span;
}

} // namespace

std::optional<goal> goal_named(std::string_view name) {
  const auto* found = std::ranges::find(goal_names, name);
  return found != goal_names.end() ? std::optional{static_cast<goal>(found - goal_names.begin())}
                                   : std::nullopt;
}

rebalancing_settings rebalancing_settings::decode(const model::field& args) {
  args.allow_only({"goals", "moveJobs", "hotUtilization", "interval", "movesPerMinute", "concurrentMoves",
                   "timeout", "pauseAfterFailure"});
  const auto hot = args["hotUtilization"];
  hot.allow_only({"cpu", "memory"});
  const auto percentage = [](const model::field& one) { return one ? one.integer_in(2 * gap, 100) : 0; };
  rebalancing_settings found{.moves_jobs = args["moveJobs"].boolean(),
                             .hot = {percentage(hot["cpu"]), percentage(hot["memory"])},
                             .interval = period_in(args["interval"]),
                             .moves_a_minute = args["movesPerMinute"].integer_in(1, 6000),
                             .concurrent_moves = args["concurrentMoves"].integer_in(1, 100),
                             .timeout = period_in(args["timeout"]),
                             .pause_after_failure = period_in(args["pauseAfterFailure"])};
  for (const auto& each : args["goals"].items()) {
    const auto named = goal_named(each.text());
    if (!named)
      each.fail(fmt::format(
        "{} is no goal; {}", model::quoted(each.text()),
        model::suggestion(each.text(), goal_names, fmt::format("use {}", fmt::join(goal_names, ", ")))));
    if (!found.has(*named))
      found.goals.push_back(*named);
  }
  std::ranges::sort(found.goals);
  return found;
}

} // namespace usher::plugins
