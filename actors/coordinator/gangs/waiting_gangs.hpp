#pragma once

#include "usher/actors/coordinator/clients/clients.hpp"
#include "usher/actors/coordinator/pod_group_cache.hpp"
#include "usher/scheduling/gangs/gang_cycle.hpp"
#include "usher/scheduling/reservations/reservation_timeouts.hpp"
#include "usher/scheduling/reservations/waiting_line.hpp"

namespace usher::actors {

/// Keeps the gangs that wait for room in line, and room for the first of them. Only `note_*` may be called
/// while a cycle freezes the cache. The caller publishes the changes.
class waiting_gangs {
public:
  waiting_gangs(clients& peers, const pod_group_cache& groups, run_policy policy, model::logger log)
    : peers_(peers), groups_(groups), policy_(policy), log_(std::move(log)) {}

  /// After each turn of a gang. Unless it has been placed, the table has to be as it was before.
  void end_turn(const scheduling::gang_setting& setting, std::span<const plugins::domain> domains,
                const scheduling::gang_outcome& result);
  /// For a gang that has had no turn, as it lacks members or is not admitted. Any other group is ignored.
  void drop(const model::object_key& group);
  /// After a change to the group or to its members.
  void review(const model::object_key& group);
  /// Wakes the first gang if its room has come free, or if it has yet to reserve.
  void wake_first();

  /// Ends the back-off of the first few gangs, if a pod has left its node since their last turn. So they are
  /// not overtaken by pods that may cut theirs short. Returns whether it has woken any.
  bool wake_if_room_was_freed();

  void note_pod_gone(const model::pod& pod);
  void note_node_changed() { unplanned_.clear(); }

  std::size_t size() const { return line_.all().size(); }

private:
  void wait_for_room(scheduling::gang_setting setting, std::span<const plugins::domain> domains);
  /// Returns whether it could ever fit.
  bool reserve_for(const scheduling::gang_setting& setting, std::span<const plugins::domain> domains);
  void release();
  bool has_room_now() const;
  void wake(const model::object_key& group);

  clients& peers_;
  const pod_group_cache& groups_;
  run_policy policy_;
  model::logger log_;
  scheduling::reservation_timeouts timeouts_;
  scheduling::waiting_line line_;
  std::optional<model::room_reservation> kept_;
  std::optional<model::object_key>
    known_first_; ///< It has had a turn as the first, or has been woken for one.
  bool may_have_room_ = false;
  /// The gangs for which the numbers allow a plan and the filters none, and when to look again.
  std::unordered_map<model::object_key, model::instant> unplanned_;
  std::unordered_set<model::object_key> up_to_date_; ///< They have had a turn since a pod last left a node.
};

} // namespace usher::actors
