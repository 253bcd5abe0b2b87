#pragma once

#include "usher/explain/capacity/fewest_nodes.hpp"
#include "usher/explain/capacity/headroom.hpp"
#include "usher/explain/capacity/losses.hpp"
#include "usher/explain/reports/charts.hpp"
#include "usher/explain/simulation/gang_results.hpp"
#include "usher/explain/simulation/queue_results.hpp"

namespace usher::explain {

/// What the scheduler and the controllers have done under one configuration.
struct simulation {
  std::string configuration;
  bool has_change = false;
  std::vector<std::string> story; ///< What the flags have done, a sentence each.
  verdict judged;
  std::vector<model::pod_ptr> placed; ///< Those that are still there, in the order of the decisions.
  std::vector<waiting_pod> pending;
  std::vector<model::delete_preempted> preempted;
  std::unordered_map<std::string, std::string> came_from; ///< The node of each evicted pod, by full name.
  std::vector<gang_result> gangs;
  std::vector<plugins::tenant_report> queues;
  std::vector<loss> losses;
  std::optional<explain::headroom> headroom;
  std::vector<std::string> notes; ///< What the result leaves out.
  std::vector<std::string> caveats;
  usage before; ///< With no change made.
  usage after;  ///< Without the replicas of `headroom`.
  std::chrono::duration<double> seconds{};

  /// Empty unless it has been evicted.
  std::string former_node_of(const model::pod& pod) const;
};

struct simulation_report {
  std::vector<std::string> caveats;
  std::vector<simulation> runs; ///< One, or two to compare.
  std::vector<node_need> fewest_nodes;
  std::chrono::duration<double> seconds_to_load{};

  bool passes() const;
  /// Such as `FAIL: the change causes 2 problems.`
  std::string headline() const;
  /// Those of every run, each once.
  std::vector<std::string> notes() const;
};

/// `new`, `updated`, `scaled` or `unchanged` for one that is applied, and otherwise `none`.
std::string_view change_of(const workload_result& workload);
/// Such as `3 nodes like pool=web place every pod.`
std::string to_text(const node_need& need);

/// A pod whose fate is not the same in two runs. An empty node means that it is pending.
struct difference {
  std::string pod;
  std::string first;
  std::string second;
};

/// By name.
std::vector<difference> differences(const simulation& first, const simulation& second);

/// Rows of a label and then a figure for each run.
std::vector<std::vector<std::string>> side_by_side(const simulation_report& all);

/// Gives the text piece by piece, as there may be a million placements.
using printer = std::function<void(std::string_view)>;
/// Unless it `is_wide`, it has no line for each pod.
void print_table(const simulation_report& all, bool is_wide, const printer& print);
void print_json(const simulation_report& all, const printer& print);

std::string report_page(const simulation_report& all);

} // namespace usher::explain
