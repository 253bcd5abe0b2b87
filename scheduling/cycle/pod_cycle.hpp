#pragma once

#include "usher/plugins/gangs/gang_plugin.hpp"
#include "usher/plugins/runtime/binding.hpp"
#include "usher/scheduling/cycle/extender_session.hpp"

namespace usher::scheduling {

/// What all the cycles of one caller share. It has to outlive them.
struct cycle_context {
  const plugins::node_table* cluster = nullptr;
  extender_session::node_source newest_node; ///< Without it, no extender is asked.
  model::logger log;
  plugins::stopwatch* timer = &plugins::stopwatch::none();
};

/// The scheduling cycle of one pod, from PreFilter to Permit: kube-scheduler's `schedulingCycle`.
///
/// It never waits, and does not itself run Filter or Score. It hands out an attempt, and its caller finds the
/// outcome: the coordinator by asking the shards, and `explain` by the plain loop. A gang's cycle runs one of
/// these for each member. Without extenders one attempt is enough.
///
///     filtering ──> node_chosen ──> reserved
///       │   ^            │
///       v   │            v
///     awaiting_extenders ──> failed
class pod_cycle {
public:
  enum class phase : std::uint8_t {
    filtering,          ///< Call `next_attempt`, and `record` its outcome.
    awaiting_extenders, ///< Send `take_calls`, and give their replies to `receive`.
    node_chosen,        ///< Call `reserve`, unless the choice is all that is wanted.
    reserved,           ///< The pod can be assumed and bound.
    failed,
  };

  pod_cycle(const cycle_context& context, std::shared_ptr<const plugins::profile> profile, model::pod_ptr pod,
            plugins::confinement within = {});

  pod_cycle::phase current_phase() const { return phase_; }
  /// Whether it has a node or has failed.
  bool is_over() const { return phase_ >= phase::node_chosen; }
  const model::pod_ptr& pod() const { return pod_; }
  const plugins::profile& profile() const { return *chosen_.profile; }
  const plugins::confinement& confinement() const { return within_; }
  /// Null if no extender is asked about the pod.
  const extender_session* extenders() const { return extenders_.get(); }

  /// For a cycle that goes on after the cluster has changed.
  void update(model::pod_ptr pod, plugins::confinement within);

  /// See `node_query::members_to_place`.
  void set_members_to_place(std::size_t count) { members_to_place_ = static_cast<std::uint32_t>(count); }

  /// Runs PreFilter and PreScore on the cluster as it is now. Null unless it is `filtering`.
  plugins::attempt_ptr next_attempt();
  /// The latest.
  const plugins::attempt_ptr& attempt() const { return chosen_.attempt; }
  /// Takes the outcome of that attempt, and runs PostFilter if no node fits.
  void record(plugins::outcome&& result);

  std::vector<extender_session::call> take_calls();
  void receive(std::size_t extender, const plugins::extender_reply& reply);

  /// Runs Reserve and Permit, and Unreserve if either refuses. Returns what those want done.
  plugins::effects reserve();
  /// Once it has a node.
  plugins::binding&& take_binding() { return std::move(chosen_); }
  /// Once it has failed.
  plugins::failure take_failure() { return std::move(*failure_); }

private:
  void fail(plugins::failure why);
  void follow_extenders();

  const cycle_context* context_;
  model::pod_ptr pod_;
  plugins::confinement within_;
  pod_cycle::phase phase_ = phase::filtering;
  std::uint32_t members_to_place_ = 1;
  std::unique_ptr<extender_session> extenders_;
  plugins::binding chosen_; ///< Its profile and its attempt are set before it has a node.
  std::optional<plugins::failure> failure_;
};

/// Whether a pod that is assumed on a node would pass there now, by the rule that has chosen the node. `own`
/// is its entry in `node.pods`.
bool still_fits(const plugins::profile& profile, const plugins::confinement& within,
                const plugins::node_table& cluster, const plugins::node_info& node,
                const plugins::placed_pod& own);

} // namespace usher::scheduling
