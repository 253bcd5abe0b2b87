#pragma once

#include "usher/scheduling/gangs/gang_room.hpp"

namespace usher::scheduling {

/// How long a gang would wait for room on each node.
class node_waits {
public:
  /// Lower is better, in the order of the members.
  struct wait {
    bool is_needed = false;    ///< Some pod has to end that the gang may not evict.
    bool is_elsewhere = false; ///< Nothing is kept for the gang on this node so far.
    std::int64_t until = 0;    ///< When enough will have, by their deadlines. `never` if some have none.
    double missing = 0; ///< The largest part of any one resource of the node that has yet to come free.

    auto operator<=>(const wait&) const = default;
  };
  static constexpr std::int64_t never = INT64_MAX;

  node_waits(const gang_setting& setting, const gang_room& room, const plugins::node_table& cluster);

  wait for_room(const load& wanted, const plugins::node_info& node) const;
  /// Whether the gang can expect the pod's room some day.
  bool may_end(const model::pod& pod, const plugins::node_info& node) const;

private:
  const gang_setting& setting_;
  const gang_room& room_;
  std::unique_ptr<plugins::eviction_rules> rules_;
  std::string reservation_;
  std::int64_t now_;
};

} // namespace usher::scheduling
