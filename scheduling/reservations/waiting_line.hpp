#pragma once

#include "usher/scheduling/gangs/gang_trial.hpp"

#include <map>

namespace usher::scheduling {

/// Where a gang stands among those that wait for room. Lower goes first.
struct line_rank {
  bool borrows = false;          ///< It would take its queue beyond its share, while others ask for theirs.
  std::int64_t unimportance = 0; ///< Minus its priority.
  bool has_yet_to_start = true;  ///< One that has lost members holds room already.
  std::int64_t created_at = 0;
  std::uint64_t ticket = 0; ///< Drawn at its first failed turn.

  static line_rank of(const gang_setting& setting, std::uint64_t ticket);
  auto operator<=>(const line_rank&) const = default;
};

/// The gangs whose last turn has failed for want of room, and that could fit some day.
class waiting_line {
public:
  /// It keeps its ticket if it is here already.
  line_rank rank_for(const gang_setting& setting) const;
  bool would_be_first(const model::object_key& group, const line_rank& rank) const;
  void put(const model::object_key& group, const line_rank& rank);
  /// Any other group is ignored.
  void remove(const model::object_key& group);

  bool contains(const model::object_key& group) const { return ranks_.contains(group); }
  /// Null if it is empty.
  const model::object_key* first() const { return order_.empty() ? nullptr : &order_.begin()->second; }
  const std::map<line_rank, model::object_key>& all() const { return order_; }

private:
  std::map<line_rank, model::object_key> order_;
  std::unordered_map<model::object_key, line_rank> ranks_;
  std::uint64_t last_ticket_ = 0;
};

} // namespace usher::scheduling
