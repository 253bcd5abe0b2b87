#pragma once

#include "usher/model/write.hpp"

/// From the coordinator to the reporter. One batch is outstanding at a time.
namespace usher::messages {

/// The reporter fills in the times and counts.
struct reports {
  std::vector<model::record_event> events;
  std::vector<model::mark_unscheduled> conditions;
  std::vector<model::write> writes; ///< What plugins asked for outside a binding cycle.

  std::size_t size() const { return events.size() + conditions.size() + writes.size(); }
};

struct reports_taken {};

} // namespace usher::messages
