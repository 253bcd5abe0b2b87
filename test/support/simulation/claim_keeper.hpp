#pragma once

#include "usher/actors/cluster/memory_cluster.hpp"
#include "usher/test/support/dice.hpp"

#include <map>

namespace usher::test {

/// The volumes and devices of a simulated cluster. It plays their controllers, and checks who has them.
///
/// Each node has two devices and one local volume, one more device is for all, and there are more claims.
class claim_keeper {
public:
  using pods_by_name = std::map<std::string, model::pod_ptr>;

  claim_keeper(actors::memory_cluster& cluster, int node_names);

  static void add_claims(dice& roll, model::pod& pod);
  /// Frees what only pods that are gone have had.
  void collect(const pods_by_name& pods);

  /// These throw a broken_promise.
  void check_devices() const;
  void check_bound(const model::pod& pod, const model::node_ptr& node) const;

private:
  model::object_ptr find(model::resource kind, const std::string& name) const;
  void collect_devices(const std::string& claim, const pods_by_name& pods);
  void collect_volume(const std::string& claim, const pods_by_name& pods);

  actors::memory_cluster* cluster_;
  int claims_made_ = 0;
};

} // namespace usher::test
