#pragma once

#include "usher/scheduling/gangs/member_orders.hpp"
#include "usher/scheduling/gangs/room_bound.hpp"

/// The domains that a gang's cycle chooses among, and how they are ranked. The table has none of the pending
/// members.
namespace usher::scheduling {

/// A domain, with what the trials in it have found so far.
struct domain_option {
  plugins::domain where;
  std::size_t bound = 0;        ///< No trial without evictions assigns more members.
  std::int64_t upper_bound = 0; ///< Of its score.
  std::size_t orders_tried = 0; ///< In this stage of the cycle.
  member_orders::order last_order;
  std::optional<gang_assignment> fitted;  ///< The trial with the most members assigned.
  std::optional<gang_assignment> evicted; ///< The same among those with evictions.
  std::string resource_gap;
  /// In this stage: with a searched packing, or with broken gangs evicted first.
  bool has_had_last_try = false;
  plugins::confinement within; ///< What holds for later members too.
};

inline bool takes_minimum(const std::optional<gang_assignment>& members) {
  return members && members->has_minimum;
}

std::vector<domain_option> options_for(const gang_setting& setting, std::vector<plugins::domain> domains,
                                       const room_bound& room, const plugins::node_table& cluster);

/// Sorts them by the score that each would have if it took every member.
void rank_options(std::vector<domain_option>& all, const gang_setting& setting,
                  const plugins::node_table& cluster);

/// The parts of these domains that have the fewest values of the gang's preferred keys. The best is first.
std::vector<domain_option> preferred_options(std::span<const domain_option> all, const gang_setting& setting,
                                             const plugins::node_table& cluster);

/// The one with the best score among those that have taken the minimum, or null. A tie goes to the one that
/// takes more members, and then to the first value of the label. It reads the table only if there are
/// several.
domain_option* best_option(std::span<domain_option> options, const gang_setting& setting,
                           const plugins::node_table& cluster);

} // namespace usher::scheduling
