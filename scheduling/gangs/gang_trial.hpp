#pragma once

#include "usher/plugins/runtime/policies.hpp"
#include "usher/scheduling/cycle/pod_cycle.hpp"
#include "usher/scheduling/cycle/transaction.hpp"
#include "usher/scheduling/engine/decision_summary.hpp"
#include "usher/scheduling/gangs/classify_member.hpp"
#include "usher/scheduling/gangs/minimum.hpp"

#include <set>

namespace usher::scheduling {

/// What is the same in every trial of a gang's cycle.
struct gang_setting {
  std::shared_ptr<const plugins::profile> profile;
  membership in;
  plugins::gang who;
  cycle_context context; ///< Its cluster is the table of the transaction.
  /// May be null. It hears of each domain that the gang has been tried in without evictions.
  std::function<void(bool takes_minimum)> on_domain_tried;
  /// If true, the cycle may leave the members that it has placed in the transaction, for the caller to
  /// commit.
  bool may_leave_placements = false;
  /// Pods that have outlasted a reservation for it. They are taken to stay, like those that are permanent.
  std::set<model::pod_uid> outlasting;

  /// The priority with which the gang preempts. No member is below it, unless the group has one of its own.
  std::int32_t rank() const;
  /// False for a native group from v1beta1 on, if the profile has nothing at `podGroupPostFilter`.
  bool may_preempt() const;
  /// Whether a preemption policy says whom it may evict.
  bool is_governed() const;
  /// Null if it never evicts. They are good until the cluster changes.
  std::unique_ptr<plugins::eviction_rules> eviction_rules() const;
  /// A pending member, or else a placed one, with the `rank` for a priority.
  model::pod_ptr example() const;
};

/// A member that fits.
struct member_assignment {
  plugins::binding chosen;
  plugins::effects asked;              ///< By Permit.
  std::vector<model::pod_ptr> victims; ///< Those that have to go first, beyond the earlier members' victims.
  std::int32_t budget_violations = 0;
  decision_summary summary;
};

/// A member that does not.
struct unassigned_member {
  plugins::attempt_ptr attempt;
  plugins::failure why;
};

struct gang_assignment {
  std::vector<member_assignment> assigned; ///< In the order of their decisions.
  std::vector<unassigned_member> others;   ///< Likewise. A trial that evicts may leave some members untried.
  bool has_minimum = false;
  bool was_refused_a_node = false; ///< By Reserve or Permit, after a member had fitted there.
};

/// Tries a gang in one domain. Each member gets an ordinary `pod_cycle`, on a transaction that has those
/// before it.
///
/// Members that do not fit get another go once others have, as they may need those beside them. If the trial
/// `evicts`, they then preempt, until the gang has its minimum.
class gang_trial {
public:
  gang_trial(const gang_setting& setting, transaction& cluster, std::vector<model::pod_ptr> members,
             const plugins::domain& where, bool evicts);

  /// Before the first attempt. They count as the victims of the first member that fits.
  void evict_first(std::span<const model::pod_ptr> victims);

  /// The attempt whose outcome is needed. It is null once the trial `is_over`, or while it waits for
  /// extenders.
  plugins::attempt_ptr next_attempt();
  /// The summary only stays with the assignment.
  void record(plugins::outcome result, decision_summary summary);
  bool is_over() const { return is_over_; }

  std::vector<extender_session::call> take_calls();
  void receive(std::size_t extender, const plugins::extender_reply& reply);

  /// What it has done stays in the transaction, until the caller takes that back to `began_at`.
  gang_assignment finish();
  std::size_t began_at() const { return began_at_; }

private:
  /// Each pass but the first follows a member that fitted after another had not.
  static constexpr unsigned most_passes = 16;

  bool is_short() const { return !count_.is_met(); }
  bool call_next_member();
  void begin_member(model::pod_ptr pod);
  void end_member();
  void refuse(plugins::failure why);
  bool make_room(const plugins::failure& why);
  bool evict(const model::pod& victim, const plugins::node_info* likely);

  const gang_setting* setting_;
  transaction* cluster_;
  plugins::confinement within_;
  bool evicts_;
  std::size_t began_at_;

  std::deque<model::pod_ptr> waiting_;
  gang_assignment result_;
  minimum_count count_;
  member_assignment evicted_first_; ///< It has only victims and violations.
  unsigned passes_ = 1;
  bool deserves_another_pass_ = false;
  bool is_preempting_ = false;
  bool is_over_ = false;
  /// Positions in `others`, by what the filters read of the pod. It is cleared whenever the transaction
  /// changes.
  std::unordered_map<std::string, std::size_t> known_refusals_;

  // Of the member that is being tried.
  std::optional<pod_cycle> member_;
  member_assignment assignment_;
  std::size_t before_evictions_ = 0;
};

} // namespace usher::scheduling
