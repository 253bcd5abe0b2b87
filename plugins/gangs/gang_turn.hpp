#pragma once

#include "usher/plugins/gangs/domain_survey.hpp"
#include "usher/plugins/gangs/member_orders.hpp"

namespace usher::plugins {

/// How a gang's turn has ended.
struct gang_outcome {
  enum class ending : std::uint8_t {
    placed,         ///< The seats are to be bound.
    preempts,       ///< The seats are to be nominated, and their victims evicted.
    awaits_victims, ///< The seats are to be nominated. Their victims are leaving already.
    unplaced,       ///< It holds nothing. The seats only show how far it got.
  };

  /// What has kept a member out in any of the trials, and so may wake it.
  struct obstacle {
    blame blockers;
    plugin_states notes;
    effects remedy; ///< The first that PostFilter has asked for, such as to free a claim that ties it to one
                    ///< domain.
  };
  using obstacle_map = std::unordered_map<model::pod_uid, obstacle>;

  gang_outcome::ending how = ending::unplaced;
  model::label domain;
  std::size_t domains = 1; ///< How many it had to choose from.
  seating members;
  obstacle_map obstacles;
  std::string resource_gap;
  std::string error;          ///< Of a PlacementScore plugin.
  bool is_unfinished = false; ///< Some member has been refused before every node was judged.
};

/// Decides a gang as a unit. It asks for one decision after another, and leaves the draft as it found it. So
/// whoever drives it holds room for all the seats or for none, with no other decision in between.
///
/// 1. The gang is tried in each domain, and the best of those that take its minimum wins. The most promising
///    goes first, and one that cannot take the minimum, or cannot win, is passed over.
/// 2. If there is none, it is tried again with evictions, and the least harm wins.
/// 3. If that fails too, the domain that takes the most members says why.
class gang_turn {
public:
  gang_turn(gang_setting setting, std::vector<domain> domains, draft& cluster);
  gang_turn(const gang_turn&) = delete;
  gang_turn& operator=(const gang_turn&) = delete;

  const gang_setting& setting() const { return setting_; }

  /// The attempt whose outcome is to be recorded, on the draft as it is now. It may be asked for again. It is
  /// null once the turn `is_over`, and while the replies to `take_calls` are outstanding.
  attempt_ptr next_attempt();
  void record(outcome result) { trial_->record(std::move(result)); }
  std::vector<consultation::call> take_calls();
  void receive(std::size_t extender, const extender_reply& reply);

  bool is_over() const { return stage_ == stage::over; }
  gang_outcome take_outcome() { return std::move(outcome_); }
  /// Ends it early, with no outcome.
  void abandon();

private:
  enum class stage : std::uint8_t { fitting, repeating, evicting, explaining, over };

  /// Beyond so many decisions with evictions, no further domain is tried for less harm.
  static constexpr std::size_t most_decisions_for_less_harm = 10'000;

  struct option {
    domain where;
    std::size_t bound = 0;
    std::int64_t hope = 0;
    std::size_t orders_tried = 0; ///< In this stage.
    member_orders::order last_order;
    std::optional<seating> fitted;  ///< The trial with the most seats.
    std::optional<seating> evicted; ///< The same among those with evictions.
  };

  void rank_options();
  bool takes_minimum(const std::optional<seating>& members) const;
  bool may_gain_by_evicting(const option& each) const;
  /// These return whether they have begun a trial.
  bool go_on();
  bool go_on_fitting();
  bool end_repeating();
  bool go_on_evicting();
  bool go_on_explaining();
  bool try_next_order(option& each, bool evicts);
  void begin_trial(option& each, member_orders::order members, bool evicts);
  void end_trial();
  void discount_earlier_victims();
  void begin_stage(stage next);
  option* best_proposal();
  void unreserve_last();
  void conclude(gang_outcome::ending how, const option& chosen, seating members);

  gang_setting setting_;
  draft* cluster_;
  room_bound room_;
  member_orders orders_;
  std::vector<option> options_; ///< The most promising first.
  bool may_stop_early_;
  std::size_t before_evictions_ = 0; ///< A mark of the draft.
  bool has_earlier_victims_ = false;

  stage stage_ = stage::fitting;
  std::size_t position_ = 0; ///< In `options_`.
  std::optional<gang_trial> trial_;
  option* tried_ = nullptr;
  std::vector<binding> reserved_; ///< By the last trial. Reserve has run for these, and Unreserve has not.
  std::size_t decisions_ = 0;     ///< In this stage.
  gang_outcome::obstacle_map obstacles_;
  gang_outcome outcome_;
};

} // namespace usher::plugins
