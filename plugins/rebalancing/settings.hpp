#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/indexes/load/node_loads.hpp"

namespace usher::plugins {

/// Why a pod is moved. A plan pursues them in this order.
enum class goal : std::uint8_t { defragment, spread, load, consolidate };

inline constexpr auto goal_names =
  std::to_array<std::string_view>({"defragment", "spread", "load", "consolidate"});

constexpr std::string_view name_of(goal which) {
  return goal_names[static_cast<std::size_t>(which)];
}

std::optional<goal> goal_named(std::string_view name);

/// The args of Rebalancing.
struct rebalancing_settings {
  /// No move takes a node's load to within so many points of `hot`, or else pods would go to and fro.
  static constexpr std::int32_t gap = 10;

  std::vector<goal> goals; ///< Sorted.
  bool moves_jobs = false;
  load_limit hot; ///< A node with more load is relieved. 0 leaves the choice to `rebalancing::of`.

  // Only a scheduler reads these.
  model::duration interval{}; ///< From the end of one plan until the next is made.
  std::int32_t moves_a_minute = 0;
  std::int32_t concurrent_moves = 0;
  model::duration timeout{}; ///< For each step of a move.
  model::duration pause_after_failure{};

  /// Throws an input_error.
  static rebalancing_settings decode(const model::field& args);
  bool has(goal which) const { return std::ranges::count(goals, which) > 0; }
  bool operator==(const rebalancing_settings&) const = default;
};

} // namespace usher::plugins
