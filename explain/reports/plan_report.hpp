#pragma once

#include "usher/explain/simulation/usage.hpp"
#include "usher/scheduling/moves/plan.hpp"

namespace usher::explain {

/// All that `usher rebalance` has to say.
struct plan_report {
  scheduling::plan plan;
  std::vector<plugins::goal> goals;
  plugins::load_limit hot;
  usage before;
  usage after;
  std::size_t pending = 0;
  std::size_t wanted = 0;
  std::string wanted_name;
  std::vector<std::string> caveats;
  std::vector<std::string> notes;
  std::chrono::duration<double> seconds{};

  bool has(plugins::goal which) const { return std::ranges::count(goals, which) > 0; }
  /// Such as `12 moves: 8 for spread and 4 for consolidate.`
  std::string headline() const;
  /// The soft rules that some move harms, sorted.
  std::vector<std::string> given_up() const;
  /// Each a name, and a figure before and after. Only those that the goals go by.
  std::vector<std::array<std::string, 3>> figures() const;
};

/// Of the pods that are bound, or stand for one that is.
usage usage_of(const plugins::node_table& cluster);
/// `cluster` has had the moves.
usage usage_after(const scheduling::plan& made, const plugins::node_table& cluster, const usage& before);

std::string to_text(const plan_report& report, bool is_wide);
boost::json::value to_json(const plan_report& report);
std::string plan_page(const plan_report& report);

} // namespace usher::explain
