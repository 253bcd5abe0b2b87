#pragma once

#include "usher/actors/coordinator/moves/move_tracker.hpp"

namespace usher::actors {

/// One plan while it is carried out: which move comes next, the room that is kept for the pending pods that
/// it is for, and the marks on the nodes that it is emptying. The caller publishes the changes.
class plan_run {
public:
  /// After so long it ends at the next change of cause, and a new plan is made.
  static constexpr model::duration longest_life = std::chrono::minutes{10};

  plan_run(scheduling::plan made, clients& peers, const scheduling::owner_health& owners);
  plan_run(const plan_run&) = delete;
  plan_run& operator=(const plan_run&) = delete;

  /// A move that is proved on the cluster as it is now, and that those under way have no bearing on. It
  /// passes over a few that have to wait. If the first is wrong although nothing is under way, the plan is
  /// `dropped`.
  std::optional<scheduling::planned_move> take_next(const std::list<move_tracker::move>& under_way,
                                                    const plugins::rebalancing_settings& settings);
  /// No further move begins.
  void drop(std::string reason);
  /// Why. Empty unless it is.
  const std::string& dropped() const { return dropped_; }
  /// Gives up the room whose pods have nodes, or have had their time. Returns whether nothing is left of the
  /// plan.
  bool review(bool has_moves_under_way, model::duration timeout);
  void release_all();

  const std::deque<scheduling::planned_move>& waiting() const { return waiting_; }
  bool has_outlived() const { return has_outlived_; }
  /// What the first move waits for.
  const std::string& obstacle() const { return obstacle_; }

private:
  std::vector<std::uint64_t> keys_of(const scheduling::planned_move& move) const;
  std::string cause_to_wait(const scheduling::planned_move& move) const;
  std::string lost_purpose(const scheduling::planned_move& move) const;
  bool is_pending(const scheduling::planned_room& room) const;
  void keep_room(std::size_t position);
  void mark_as_emptied(const std::string& node);

  clients& peers_;
  const scheduling::owner_health& owners_;
  std::deque<scheduling::planned_move> waiting_;
  std::vector<scheduling::planned_room> rooms_;
  std::set<std::string> to_empty_;
  std::set<model::pod_uid> leaving_;
  std::map<std::size_t, std::string> kept_rooms_; ///< These two have the ids of reservations.
  std::map<std::string, std::string> marked_nodes_;
  model::instant made_at_;
  model::instant busy_at_; ///< When a move was last under way.
  std::string last_cause_;
  std::string obstacle_;
  std::string dropped_;
  bool has_outlived_ = false;
};

} // namespace usher::actors
