#pragma once

#include "usher/explain/cluster/cluster_input.hpp"

namespace usher::model {

struct applied_workloads {
  struct entry {
    workload_name subject;
    std::vector<spec_ptr> parts;
    std::size_t place = 0;
  };

  std::vector<entry> workloads;
  std::vector<workload_name> unmodelled; ///< The targets of autoscalers that are not known.
};

/// The workloads that `source` changes: its own, the Rollouts that take their templates from those, and the
/// targets of its autoscalers. An autoscaler keeps the replicas within its range, or with `maxes_autoscalers`
/// at its top. Throws an input_error.
applied_workloads plan_workloads(const cluster_input& input, const manifest_set& source,
                                 const controller_manager& controllers, bool maxes_autoscalers);

} // namespace usher::model
