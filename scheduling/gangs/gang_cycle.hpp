#pragma once

#include "usher/plugins/preemption/victims.hpp"
#include "usher/scheduling/gangs/member_orders.hpp"
#include "usher/scheduling/gangs/preferred_domains.hpp"
#include "usher/scheduling/gangs/role_packing.hpp"
#include "usher/scheduling/gangs/room_bound.hpp"

namespace usher::scheduling {

/// How a gang's cycle has ended.
struct gang_outcome {
  enum class ending : std::uint8_t {
    placed,         ///< The assigned members are to be bound.
    preempts,       ///< The assigned members are to be nominated, and their victims evicted.
    awaits_victims, ///< The assigned members are to be nominated. Their victims are leaving already.
    unplaced,       ///< It holds nothing. The assigned members only show how far it got.
  };

  /// What has kept a member out in any of the trials, and so may wake it.
  struct blocker {
    plugins::unschedulable_plugins blockers;
    plugins::plugin_states notes;
    /// The first effects that PostFilter has asked for, such as to free a claim that ties the member to one
    /// domain.
    plugins::effects post_filter_effects;
  };
  using blocker_map = std::unordered_map<model::pod_uid, blocker>;

  gang_outcome::ending how = ending::unplaced;
  plugins::confinement within;
  std::size_t domains = 1; ///< How many it had to choose from.
  gang_assignment members;
  blocker_map blockers;
  std::string resource_gap;
  std::string error;          ///< Of a PlacementScore plugin.
  bool has_resources = false; ///< See `gang_plugin::note`.
  bool is_unfinished = false; ///< Some member has been refused before every node was judged.

  /// Whether it is `unplaced`, and more free room may be all that it lacks. Not so if an extender, its
  /// queue's ceiling, Reserve or Permit has turned a member away.
  bool lacks_room(const plugins::profile& profile) const;
};

/// Decides a gang as a unit. It runs one `pod_cycle` after another, and leaves the transaction as it found
/// it. So whoever drives it assumes all the assigned members or none, with no other pod scheduled in between.
///
/// 1. With preferred topology keys, the gang is tried in the parts of its domains that have the fewest values
///    of those. The first that takes every member wins.
/// 2. It is tried in each domain, and the best of those that take its minimum wins. The most promising goes
///    first, and one that cannot take the minimum, or cannot win, is passed over.
/// 3. If there is none, it is tried again with evictions, and the cheapest set of victims wins.
/// 4. If that fails too, the domain that takes the most members says why.
class gang_cycle {
public:
  gang_cycle(gang_setting setting, std::vector<plugins::domain> domains, transaction& cluster);
  gang_cycle(const gang_cycle&) = delete;
  gang_cycle& operator=(const gang_cycle&) = delete;

  const gang_setting& setting() const { return setting_; }

  /// The attempt whose outcome is to be recorded, on the transaction as it is now. It may be asked for again.
  /// It is null once the cycle `is_over`, and while the replies to `take_calls` are outstanding.
  plugins::attempt_ptr next_attempt();
  void record(plugins::outcome result, decision_summary summary = {}) {
    trial_->record(std::move(result), std::move(summary));
  }
  std::vector<extender_session::call> take_calls();
  void receive(std::size_t extender, const plugins::extender_reply& reply);

  bool is_over() const { return stage_ == stage::over; }
  gang_outcome take_outcome() { return std::move(outcome_); }
  /// Those that it was given, in whatever order.
  std::vector<plugins::domain> take_domains();
  /// Ends it early, with no outcome.
  void abandon();

private:
  enum class stage : std::uint8_t { narrowing, fitting, repeating, evicting, explaining, over };

  /// Beyond so many attempts with evictions, no further domain is tried for cheaper victims.
  static constexpr std::size_t most_decisions_for_less_cost = 10'000;

  static constexpr std::size_t most_preferred_parts = 8;

  struct domain_option {
    plugins::domain where;
    std::size_t bound = 0;
    std::int64_t upper_bound = 0;
    std::size_t orders_tried = 0; ///< In this stage.
    member_orders::order last_order;
    std::optional<gang_assignment> fitted;  ///< The trial with the most members assigned.
    std::optional<gang_assignment> evicted; ///< The same among those with evictions.
    std::string resource_gap;
    bool has_had_last_try =
      false; ///< In this stage: with a searched packing, or with broken gangs evicted first.
    plugins::confinement within; ///< What holds for later members too.
  };

  void find_resource_gaps();
  void find_preferred_parts();
  /// By the score that each would have if it took every member.
  void rank(std::vector<domain_option>& all);
  static bool takes_minimum(const std::optional<gang_assignment>& members) {
    return members && members->has_minimum;
  }
  /// Nothing if there is no victim.
  std::optional<plugins::preemption_cost> cost_of(const gang_assignment& members) const;
  bool may_gain_by_evicting(const domain_option& each) const;
  /// These return whether they have begun a trial.
  bool go_on();
  bool go_on_narrowing();
  bool go_on_fitting();
  bool end_repeating();
  bool go_on_evicting();
  bool go_on_explaining();
  bool try_next_order(domain_option& each, bool evicts);
  bool try_packing(domain_option& each);
  bool try_with_fewer_victims(domain_option& each);
  void begin_trial(domain_option& each, member_orders::order members, bool evicts);
  void end_trial();
  void discount_earlier_victims();
  void begin_stage(stage next);
  domain_option* best_proposal();
  void unreserve_last();
  bool has_resources() const;
  void conclude(gang_outcome::ending how, const domain_option& chosen, gang_assignment members);

  gang_setting setting_;
  transaction* cluster_;
  room_bound room_;
  member_orders orders_;
  std::vector<domain_option> options_;   ///< The most promising first.
  std::vector<domain_option> preferred_; ///< Likewise.
  std::int64_t packing_steps_ = packing_steps;
  bool may_stop_early_;
  std::size_t before_evictions_ = 0; ///< A mark of the transaction.
  bool has_earlier_victims_ = false;

  stage stage_ = stage::narrowing;
  std::size_t position_ = 0; ///< In `options_`, or in `preferred_`.
  std::optional<gang_trial> trial_;
  domain_option* tried_ = nullptr;
  /// By the last trial. Reserve has run for these, and Unreserve has not.
  std::vector<plugins::binding> reserved_;
  std::size_t decisions_ = 0; ///< In this stage.
  gang_outcome::blocker_map blockers_;
  gang_outcome outcome_;
};

} // namespace usher::scheduling
