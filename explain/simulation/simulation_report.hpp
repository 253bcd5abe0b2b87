#pragma once

#include "usher/explain/simulation/gang_results.hpp"
#include "usher/explain/simulation/scenario.hpp"
#include "usher/model/write.hpp"

#include <map>

namespace usher::explain {

/// How many more replicas fit, once all else has been placed. They preempt nobody.
struct headroom {
  static constexpr std::size_t most_replicas = 1'000'000;

  std::string subject;
  std::size_t replicas = 0;
  std::string message; ///< Why the next one does not. Empty if the count stopped at the limit.
  std::map<std::string, std::size_t> by_node;
};

/// What the scheduler has done under one configuration.
struct simulation {
  std::string configuration;
  std::vector<model::pod_ptr> placed; ///< In the order of the decisions.
  std::vector<waiting_pod> pending;
  std::vector<model::delete_preempted> preempted;
  std::vector<gang_result> gangs;
  std::optional<explain::headroom> headroom;
  std::vector<std::string> notes; ///< What the result leaves out.
  usage after;                    ///< Without the replicas of `headroom`.
  std::chrono::duration<double> seconds{};
};

struct simulation_report {
  applied_scenario supposed;
  std::vector<std::string> caveats;
  usage before;                 ///< With no change made.
  std::vector<simulation> runs; ///< One, or two to compare.
  std::chrono::duration<double> seconds_to_load{};

  /// Empty unless it has been evicted.
  std::string former_node_of(const model::pod& pod) const;
  /// Those of every run, each once.
  std::vector<std::string> notes() const;
};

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

/// Such as `12 more replicas of Deployment default/web fit, on 3 nodes.`
std::string to_text(const headroom& found);

/// Gives the text piece by piece, as there may be a million placements.
using printer = std::function<void(std::string_view)>;
void print_table(const simulation_report& all, const printer& print);
void print_json(const simulation_report& all, const printer& print);

std::string report_page(const simulation_report& all);

} // namespace usher::explain
