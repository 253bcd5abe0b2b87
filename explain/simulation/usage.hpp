#pragma once

#include "usher/explain/state/cluster_state.hpp"
#include "usher/plugins/runtime/profile.hpp"

#include <unordered_map>

namespace usher::explain {

/// What is requested of a node, or of several together.
struct use {
  std::string name;
  std::string zone;
  std::size_t nodes = 1;
  std::size_t cordoned = 0; ///< How many of those.
  model::resource_list offered;
  model::resource_list requested;
  std::string pool;
  bool has_workload = false; ///< It has a pod that is neither static nor a DaemonSet's.
  /// The load of the nodes that are measured, and what those offer. Both have only cpu and memory.
  model::resource_list load;
  model::resource_list measured;

  /// Nothing unless it is measured.
  std::optional<double> load_share_of(std::string_view resource) const;
  /// From 0 to 1, unless it is overcommitted.
  double share_of(std::string_view resource) const;
  /// That of the resource that is fullest.
  double fullness() const;
};

class usage {
public:
  usage() = default;
  /// A node's own devices count as the resource `DRIVER/devices`. `pool_label` may be empty.
  usage(const model::cluster_state& cluster, const std::string& pool_label);
  /// Adds the load that the profiles would go by, if one of them has MeasuredLoad.
  usage with_loads(const model::cluster_state& cluster, const plugins::profile_set& profiles) &&;
  /// Without the nodes that have been added after those.
  usage of_first(std::size_t count) &&;

  void add(const model::node& node);
  /// These two pass over a node that is not known.
  void set_load(const std::string& node, plugins::cpu_and_memory load);
  void charge(const std::string& node, const model::pod& pod);

  const std::vector<use>& nodes() const { return nodes_; }
  /// Null if there is none.
  const use* find(const std::string& node) const;
  /// By name. They and the total count only what is on or offered by nodes that are not cordoned.
  std::vector<use> zones() const;
  /// Empty if no node has the label.
  std::vector<use> pools() const;
  use total() const;
  /// cpu and memory, and then up to four others: the fullest of those that are counted in devices or nearly
  /// used up.
  std::vector<std::string> scarce_resources() const;
  /// How many nodes have a workload.
  std::size_t nodes_in_use() const;

private:
  void count_devices(std::span<const model::object_ptr> objects);
  std::vector<use> sums_by(std::string use::*key) const;

  std::vector<use> nodes_;
  std::unordered_map<std::string, std::size_t> by_name_;
};

/// Whether one of them has MeasuredLoad.
bool reads_load(const plugins::profile_set& profiles);

/// `42%`
std::string percent(double share);

} // namespace usher::explain
