#pragma once

#include "usher/messages/decisions.hpp"
#include "usher/messages/internal/kept_decision.hpp"
#include "usher/model/base/readings.hpp"
#include "usher/plugins/runtime/policies.hpp"
#include "usher/scheduling/cycle/cache_snapshot.hpp"

/// What a scheduler shows of itself to the admin actor, which has one such question outstanding. The
/// scheduler only copies pointers: all the work on them is done on another thread.
namespace usher::messages {

struct take_snapshot {
  bool with_cluster = true;      ///< Otherwise it has no nodes, objects or pending pods.
  std::vector<std::string> pods; ///< Those whose kept decisions are wanted, each as NAMESPACE/NAME.
};

struct past_decision {
  decision_report report;
  model::duration age{};
};

struct found_decision {
  kept_decision what;
  model::duration age{};
  bool is_bound = true; ///< Otherwise the pod is only assumed so far.
};

/// What shadow mode has made of another scheduler's bindings.
struct shadow_tally {
  struct disagreement {
    std::string pod;
    std::string node;
    std::string plugin;
    std::string reason;
  };

  std::uint64_t feasible = 0;
  std::uint64_t races = 0;
  std::uint64_t disagreements = 0;
  std::uint64_t undecided = 0;
  std::uint64_t ranked = 0; ///< Those of the feasible ones that could be scored.
  std::uint64_t best = 0;   ///< Those among them that no node scores above.
  std::uint64_t sum_of_ranks = 0;
  std::uint64_t sum_of_points_behind = 0;
  std::map<std::string, std::uint64_t> by_plugin;
  std::vector<disagreement> latest;
};

/// What the leader's rebalancing is doing.
struct rebalancing_report {
  struct move {
    model::pod_ptr pod;
    std::string from;
    std::string to;
    std::string goal;
    std::string why;
    std::string progress; ///< How it has ended, or what it waits for.
  };

  std::string state;
  std::size_t planned = 0; ///< The moves that have yet to begin.
  std::vector<move> moves; ///< The latest first.
};

struct snapshot : scheduling::cache_snapshot {
  bool is_leading = false;
  std::vector<past_decision> decisions; ///< The latest first.
  std::vector<found_decision> kept;     ///< The latest for each pod that was asked about, if there is one.
  std::vector<std::uint32_t> bound_by_second; ///< The last is of the second that has just ended.
  model::readings readings;                   ///< The admin actor adds these.
  std::optional<shadow_tally> shadow;
  std::vector<plugins::tenant_report> queues; ///< Only with the cluster.
  std::optional<rebalancing_report> rebalancing;
};

} // namespace usher::messages
