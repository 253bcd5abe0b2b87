#pragma once

#include "usher/model/write.hpp"

/// Between the coordinator and the reporter. One batch is outstanding at a time.
namespace usher::messages {

/// Mark the victim, then delete it, and then say so in an Event.
struct eviction {
  model::pod_ptr victim;
  model::pod_ptr preemptor;
  std::string node;
  std::string cause; ///< Set if it is no preemption. The victim then stands for the preemptor too.
};

struct group_report {
  model::object_ptr group; ///< It applies only to this version.
  model::group_status status;
};

/// The reporter fills in the times and counts.
struct reports {
  std::vector<model::record_event> events;
  std::vector<model::mark_unscheduled> conditions;
  std::vector<model::write> writes; ///< What plugins asked for outside a binding cycle.
  std::vector<eviction> evictions;
  std::vector<group_report> groups;
  std::vector<model::pod_uid> settled;  ///< They no longer wait for a node, so need no condition.
  std::vector<model::write> move_steps; ///< Each is sent once, and its result is passed back.

  std::size_t size() const {
    return events.size() + conditions.size() + writes.size() + evictions.size() + groups.size() +
           settled.size() + move_steps.size();
  }
};

struct reports_taken {};

/// The ends of evictions that the watch may not show.
struct evictions_ended {
  std::vector<model::pod_uid> spared; ///< The reporter has given up on these victims.
  std::vector<model::pod_uid> marked; ///< These were terminating already.
  std::vector<std::pair<model::write, model::write_result>> move_steps;

  bool empty() const { return spared.empty() && marked.empty() && move_steps.empty(); }
};

} // namespace usher::messages
