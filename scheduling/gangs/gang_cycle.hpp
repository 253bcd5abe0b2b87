#pragma once

#include "usher/plugins/preemption/victims.hpp"
#include "usher/scheduling/gangs/domain_options.hpp"
#include "usher/scheduling/gangs/gang_outcome.hpp"
#include "usher/scheduling/gangs/role_packing.hpp"

namespace usher::scheduling {

/// Decides a gang as a unit. It runs one `pod_cycle` after another, and leaves the transaction as it found
/// it, unless it `may_leave_placements`. So whoever drives it assumes all the assigned members or none, with
/// no other pod scheduled in between.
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
  /// Whether the trial that has just ended settles the cycle, with no further look at the table.
  bool wins_outright(const gang_assignment& members) const;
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
  bool has_left_placements_ = false; ///< The last trial is still in the transaction.
  /// By the last trial. Reserve has run for these, and Unreserve has not.
  std::vector<plugins::binding> reserved_;
  std::size_t decisions_ = 0; ///< In this stage.
  gang_outcome::blocker_map blockers_;
  gang_outcome outcome_;
};

} // namespace usher::scheduling
