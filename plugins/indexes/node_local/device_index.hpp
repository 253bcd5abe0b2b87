#pragma once

#include "usher/plugins/indexes/node_local/rare_labels.hpp"
#include "usher/plugins/indexes/node_local/reach_index.hpp"

#include <map>
#include <set>

namespace usher::plugins {

/// The pools that are not in the local objects of nodes, as some slice of theirs is not local.
struct shared_pools {
  std::vector<pool_ptr> pools;
  std::uint64_t edition = 0; ///< It stands for the pools in signatures.
  reach_index by_reach;

  /// Those that the node may reach, in order.
  std::vector<pool_ptr> near(const model::node& node) const;
};

/// Keeps the slices and the allocated devices of each pool together, in a table of the whole cluster.
class device_index final : public table_index {
public:
  using row_pools = std::pair<row_id, std::vector<pool_ptr>>;

  /// The nodes whose pools have changed.
  std::vector<row_pools> take_changes(const node_table& cluster);
  /// As of the last `take_changes`.
  const std::shared_ptr<const shared_pools>& shared() const { return shared_; }

  void node_changed(const node_info& row, const model::node* before) override;
  void object_changed(const object_change& what) override;

private:
  using pool_name = std::pair<std::string, std::string>; ///< With the driver's first.

  struct pool_record {
    std::map<std::string, model::object_ptr> slices;
    std::multimap<std::string, model::allocated_device> in_use; ///< By device.
    std::optional<bool> repeats_a_name;
    std::set<std::string> pins; ///< Under which it is published, if it is local.
  };

  void note_slice(const model::object_ptr& object, bool is_added);
  void note_devices(std::span<const model::allocated_device> devices, bool are_added);
  /// Returns whether the shared pools have changed.
  bool publish(const pool_name& name);
  void mark_stale(const std::string& pin);

  rare_labels labels_{64}; ///< A rack. A change to a pool then concerns only the nodes that reach it.
  std::map<pool_name, pool_record> pools_;
  std::unordered_map<std::string, std::map<pool_name, pool_ptr>> by_pin_;
  std::map<pool_name, pool_ptr> shared_by_name_;
  std::shared_ptr<const shared_pools> shared_ = std::make_shared<const shared_pools>();
  std::set<pool_name> stale_pools_;
  std::set<row_id> stale_rows_;
};

} // namespace usher::plugins
