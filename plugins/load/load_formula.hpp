#pragma once

#include "usher/plugins/framework/node_points.hpp"

namespace usher::plugins {

/// Loads as shares of a node's allocatable.
struct load_shares {
  double cpu = 0;
  double memory = 0;
};

/// What a unit of load is on a node. Of a resource that the node does not have, any load counts as none.
inline double share_of_a_unit(std::int64_t allocatable) {
  return allocatable > 0 ? 1 / static_cast<double>(allocatable) : 0;
}

/// A node's raw score, from its load with the pod on it.
struct load_formula {
  /// Packing has to tell small pods apart, so its raw scores are so many to a point.
  static constexpr points steps_a_point = 1000;

  bool packs = false;
  load_shares per_target; ///< If it packs: the inverses of the targets.

  /// It rises with either load. When packing, it is 1 at the target.
  double level(load_shares load) const {
    if (packs)
      return std::max(load.cpu * per_target.cpu, load.memory * per_target.memory);
    return 0.75 * std::max(load.cpu, load.memory) + 0.25 * std::min(load.cpu, load.memory);
  }

  /// Estimates may take every node past its allocatable, and the least loaded still has to win. So neither
  /// curve reaches 0.
  points at(double level) const {
    const double square = std::max(level * level, 0.5);
    if (packs)
      return static_cast<points>(steps_a_point * (level <= 1 ? 50 + 50 * level : 45 / square));
    return static_cast<points>(level <= 0.9 ? 100.5 - 100 * level : 0.5 + 8.1 / square);
  }

  score_range within(extent<double> levels) const {
    auto range = score_range::only(at(levels.lowest));
    range.cover(score_range::only(at(levels.highest)));
    if (packs && levels.lowest <= 1 && levels.highest > 1)
      range.cover(score_range::only(at(1)));
    return range;
  }
};

/// Scores a table's rows for a pod that is expected to use so much.
scanner_ptr scan_loads(const node_table& nodes, load_formula formula, cpu_and_memory estimate,
                       instruction_set set);

} // namespace usher::plugins
