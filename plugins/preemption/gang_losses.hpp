#pragma once

#include "usher/plugins/preemption/victims.hpp"

namespace usher::plugins {

/// Counts would-be victims against the minimums of their gangs, one after another.
class gang_losses {
public:
  /// From the least harm to the most.
  enum class harm : std::uint8_t {
    none,   ///< The pod is leaving anyway, or its gang was below its minimum before any of these.
    itself, ///< It is of no gang, or its gang keeps its minimum.
    gang,   ///< Its gang falls below its minimum, with this victim or with an earlier one.
  };

  explicit gang_losses(const node_table& cluster) : cluster_(cluster) {}

  harm add(const model::pod& victim);
  /// The gangs that have fallen below their minimum.
  const std::vector<model::object_key>& broken() const { return broken_; }

private:
  struct loss {
    std::size_t members = 0;
    std::map<std::string, std::size_t> by_role;
  };

  const node_table& cluster_;
  std::unordered_map<model::object_key, loss> losses_;
  std::vector<model::object_key> broken_;
};

/// As `weigh`, with the gangs that they break.
preemption_cost weigh_with_gangs(std::vector<model::pod_ptr>& victims, std::int32_t budget_violations,
                                 const node_table& cluster, model::resource_list* broken_room = nullptr);

/// For `preemption_cost::misfit`. The best gang to break is the smallest whose room holds all the members
/// that the preemptor's gang has yet to place, and failing that the largest.
std::int64_t misfit_of(const model::resource_list& broken_room, const attempt& preemptor);

} // namespace usher::plugins
