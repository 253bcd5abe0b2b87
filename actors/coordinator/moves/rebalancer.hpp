#pragma once

#include "usher/actors/coordinator/moves/move_history.hpp"
#include "usher/actors/coordinator/moves/plan_run.hpp"
#include "usher/actors/coordinator/moves/rest_causes.hpp"
#include "usher/messages/internal/planner.hpp"

namespace usher::actors {

/// Says when a plan is made, and when its next move begins. It exists only if a profile has Rebalancing.
///
/// Only `observe` and `receive` may be called while a cycle freezes the cache.
class rebalancer {
public:
  /// It takes in what the cache has already.
  rebalancer(clients& peers, model::config_map_name store, model::logger log);

  /// Takes the settings of the cache's profiles. The present plan is dropped, and its moves under way go on.
  void adopt_settings();
  bool has_goals() const { return settings_.has_value(); }

  /// Each is called once the cache has the update.
  void observe(const model::update<model::pod>& update);
  void observe(const model::update<model::object>& update) { rests_.observe(update); }
  void receive(const messages::evictions_ended& news);
  void receive(messages::plan_made made);

  /// Only for a leader. The order is to go to a planner. It publishes its changes.
  [[nodiscard]] std::optional<messages::plan_order> advance();
  /// Whether it is finding out what an earlier leader has left under way. Meanwhile no pod is to be
  /// scheduled, as that could take a replacement's room. It lasts for one request, or ten seconds if those
  /// fail.
  bool is_taking_over() const { return is_taking_over_; }
  /// When `advance` has work, though nothing else happens.
  model::instant next_deadline() const { return due_at_; }

  /// See `move_tracker::steer`.
  model::pod_ptr steer(model::pod_ptr pod, bool may_wait) {
    return moves_.all().empty() ? std::move(pod) : moves_.steer(std::move(pod), may_wait);
  }
  /// Whether the watch may have yet to show an eviction.
  bool is_evicting() const;

  std::optional<messages::rebalancing_report> report() const;
  void add_to(model::readings& result) const;

private:
  enum class state : std::uint8_t { idle, planning, moving, resting, stopped };

  void take_over();
  void store_moves();
  void take_ended_moves();
  void stop_for(const move_tracker::ended_move& failed, const plugins::rebalancing_settings& given);
  void take_plan(messages::plan_made made, const plugins::rebalancing_settings& given);
  void evict_pods();
  void carry_out(plan_run& run, const plugins::rebalancing_settings& given);
  void end_plan();
  std::optional<messages::plan_order> order_plan(const plugins::rebalancing_settings& given);
  /// Looks afresh.
  bool must_rest();
  state current_state() const;

  clients& peers_;
  model::logger log_;
  std::optional<plugins::rebalancing_settings> settings_;
  scheduling::owner_health owners_;
  rest_causes rests_;
  move_store store_;
  move_tracker moves_;
  move_history history_;
  std::optional<plan_run> run_;

  model::instant due_at_ = model::instant::min();
  std::optional<model::instant> plan_at_;       ///< Unset until it leads.
  std::optional<model::instant> taken_over_by_; ///< Unset until it has led with a goal.
  bool is_taking_over_ = false;
  model::instant move_at_ = model::instant::min();
  model::instant stopped_until_ = model::instant::min();
  std::string stopped_for_;
  std::string rest_cause_;

  struct ordered_plan {
    model::instant at;
    plugins::profiles_ptr profiles;
    std::optional<messages::plan_made> result;
  };
  std::optional<ordered_plan> ordered_;
  std::set<std::string> were_hot_;
  std::uint64_t plans_ = 0;
  model::duration plan_time_{};
};

} // namespace usher::actors
