#pragma once

#include "usher/explain/simulation/what_if.hpp"

namespace usher::explain {

/// One reason for which a simulation fails.
struct problem {
  /// `Pending`, `StuckRollout`, `BrokenBudget`, `ExceededQuota`, `Refused`, `BlockedDrain`, `FailedJob`,
  /// `NotModelled` or `NodeLoss`.
  std::string_view kind;
  std::string object; ///< Such as `Deployment default/web`.
  std::string message;
  std::size_t pods = 0; ///< How many more would have to find a node to mend it. Zero if no node can.
};

struct workload_result {
  model::workload_status status;
  std::size_t pending = 0;
  std::string_view problem; ///< Its kind. Empty if it has none.
};

struct verdict {
  std::vector<problem> problems;
  std::vector<workload_result> workloads;
  std::vector<model::workload_name> waived; ///< Objects that are not modelled, and fail nothing.
};

/// Why a pending pod has no node.
using pending_message = std::function<std::string(const model::pod&)>;

/// With a change, the problems are what it has made worse. Without one, they are all that is wrong.
/// `waived_kinds` are in any case, and may have their API group after a dot.
verdict judge(what_if& played, const pending_message& message_of, std::span<const std::string> waived_kinds);

} // namespace usher::explain
