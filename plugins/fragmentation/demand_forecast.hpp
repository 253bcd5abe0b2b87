#pragma once

#include "usher/plugins/fragmentation/shape_counts.hpp"

namespace usher::plugins {

/// Keeps the mix and its scarcity, in a table of the whole cluster. A new edition of either outdates every
/// score that the shards remember, so each is renewed only once the cluster has moved some way from it. That
/// goes by the net change, and so not by how often or in what order the table has been told of a pod.
class demand_forecast final : public table_index {
public:
  /// Each profile calls it. Pending pods count unless one of them says otherwise.
  void configure(const device_features& enabled, bool counts_pending);

  /// Brings both editions up to date, and returns a note with them.
  packing_note note(const node_table& cluster);

  bool is_configured() const override { return true; }
  bool follows_all_pending() const override { return true; }
  void node_changed(const node_info& row, const model::node* before) override;
  void pod_added(const node_info& row, const placed_pod& placed) override;
  void pod_removed(const node_info& row, const placed_pod& placed) override;
  void pending_changed(const pending_change& what) override;
  void object_changed(const object_change& what) override;

private:
  void note_placement(row_id row, const model::pod_ptr& pod, bool is_added);
  void renew_supply(const node_table& cluster);

  shape_counts counts_;
  edition mix_;
  edition supply_;
  std::vector<std::int32_t> arrivals_; ///< By row: pods with devices that came, less those that left.
  std::int64_t drift_ = 0;             ///< The sum of their sizes, and the changes to nodes and slices.
  std::int64_t most_drift_ = 0;
};

} // namespace usher::plugins
