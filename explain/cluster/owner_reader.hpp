#pragma once

#include "usher/explain/cluster/cluster_input.hpp"
#include "usher/plugins/rebalancing/owners.hpp"

namespace usher::model {

/// Reads the controllers of a cluster's pods, for a plan of moves.
class owner_reader {
public:
  /// Whether it reads workloads of this kind.
  static bool reads(std::string_view kind);

  /// Throws an input_error.
  void add(const document& source);
  /// Sets the input's `owners`. A Deployment's template stands in for that of a ReplicaSet which is absent.
  /// Returns the workloads that have pods, themselves or through a ReplicaSet.
  std::set<workload_name> finish(cluster_input& input);

private:
  struct entry {
    plugins::pod_owner owner;
    std::uint64_t template_hash = 0;
    bool is_paused = false;
  };

  std::map<workload_name, entry> all_;
};

} // namespace usher::model
