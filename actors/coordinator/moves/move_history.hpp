#pragma once

#include "usher/actors/coordinator/moves/move_tracker.hpp"

namespace usher::actors {

/// What has become of the moves so far: for the next plans, the status page and the metrics.
class move_history {
public:
  /// For so long a replacement is not moved again.
  static constexpr model::duration time_to_settle = std::chrono::hours{1};

  /// If it has been refused or has failed, its owner's pods are left alone for `pause`.
  void add(const move_tracker::ended_move& ended, model::instant now, model::duration pause);
  void add_landed(model::pod_uid replacement, model::instant now);
  /// Adds the pods and the owners that are still to be left alone.
  void add_to(scheduling::plan_limits& limits, model::instant now);
  /// Adds the latest of those pods.
  void add_to(model::stored_moves& stored, model::instant now) const;
  void add_to(messages::rebalancing_report& report) const;
  void add_to(model::readings& result, std::span<const plugins::goal> goals) const;

private:
  std::deque<messages::rebalancing_report::move> latest_;
  std::deque<std::pair<model::pod_uid, model::instant>> settling_; ///< These two say until when.
  std::map<std::string, model::instant> spared_;
  std::map<std::pair<plugins::goal, move_tracker::result>, std::uint64_t> counts_;
};

messages::rebalancing_report::move line_for(const scheduling::planned_move& move, std::string progress);

} // namespace usher::actors
