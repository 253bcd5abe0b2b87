#pragma once

#include "usher/test/support/dice.hpp"
#include "usher/test/support/simulation/scenario.hpp"
#include "usher/test/support/simulation/workload_keeper.hpp"

#include <set>

namespace usher::test {

/// Gives a simulation workloads that need rebalancing, and checks each move by what the API server sees.
class move_scenario final : public scenario {
public:
  move_scenario(actors::memory_cluster& cluster, std::uint32_t seed, flaw planted, simulation_result& tally);

  const plugins::profiles_ptr& profiles(bool second) const override;
  /// Some of the controllers and kubelets act. Now and then a workload is scaled, or another pod comes or
  /// goes.
  void churn() override;
  void run_controllers() override { workloads_.do_everything(); }
  model::write_result apply(const model::write& what) override;
  /// Mostly in the middle of a move, so that no process is left that has seen it begin.
  bool calls_for_outage() override { return roll_.one_in(open_.empty() ? 1000 : 40); }

  bool has_stored_moves() const { return !workloads_.stored.moves.under_way.empty(); }

private:
  /// From the eviction until the replacement is Ready.
  struct open_move {
    model::pod_ptr pod;
    std::set<model::pod_uid> siblings; ///< Those that were there before.
    model::pod_ptr replacement;
    bool is_disturbed = false; ///< Its workload has been scaled, so no one pod is the replacement.
  };

  void check_eviction(const model::pod_ptr& pod);
  void check_binding(const model::pod& pod, const std::string& node);
  void check_room_on(const std::string& node, std::string_view promise) const;
  void close_finished_moves();

  actors::memory_cluster& cluster_;
  dice roll_;
  flaw planted_;
  simulation_result& tally_;
  workload_keeper workloads_;
  std::map<std::string, open_move> open_; ///< By workload.
  std::map<model::pod_uid, std::string> targets_;
  std::set<model::pod_uid> replacements_;
  std::map<std::string, std::string> visitors_; ///< Pods with no owner, and their nodes.
  std::map<std::string, int> scaled_at_;        ///< By workload, in turns.
  int turn_ = 0;
};

} // namespace usher::test
