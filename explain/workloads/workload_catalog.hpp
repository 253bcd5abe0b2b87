#pragma once

#include "usher/explain/workloads/workload_kinds.hpp"

#include <map>

namespace usher::model {

/// The workloads that a cluster has. There may be thousands, so one is read only when it is needed.
class workload_catalog {
public:
  /// In place of one with its name. It has to be pruned already, as by `stored_part_of`.
  void add(document source);

  /// Null if there is none.
  const document* find(const workload_name& name) const;
  /// Empty if there is no such workload, or if it cannot be read.
  std::vector<spec_ptr> specs_of(const workload_name& name) const;
  /// The one among those with this `id`, if the workload has the same name. Null otherwise.
  spec_ptr spec_of(const workload_name& id) const;

  std::vector<workload_name> names() const;
  /// Those that the workload controls, or that take their template from it.
  std::vector<workload_name> dependants_of(const workload_name& name) const;

private:
  std::map<workload_name, document> all_;
  std::multimap<workload_name, workload_name> dependants_;
};

/// The workload that controls it, if one does.
std::optional<workload_name> parent_of(const document& source);

/// A HorizontalPodAutoscaler.
struct autoscaler {
  workload_name target;
  std::size_t least = 1;
  std::size_t most = 1;
};

autoscaler decode_autoscaler(const field& source);

} // namespace usher::model
