#pragma once

#include "usher/plugins/devices/selector_cache.hpp"
#include "usher/plugins/fragmentation/node_room.hpp"

namespace usher::plugins {

/// One DRA device of a node, or the counter set of some partitions.
struct own_device {
  const device_type* type = nullptr;
  int free = 0; ///< In thousandths.
  boost::container::small_vector<const model::device*, 1> offered_as;
};

/// Reads what is free on the nodes of one table, in the terms of a mix. It has one mix at a time, and what it
/// returns is valid until it is given another.
class node_rooms final : public table_index {
public:
  /// The start of a row's room, which settles most scores.
  struct summary {
    double cpu = 0;
    double memory = 0;
    std::uint64_t digest = 0;
  };

  const workload_mix& use_mix(const edition& mix);
  const scarcity& use_supply(const edition& supply);

  /// These two work it out afresh.
  node_room room_on(const node_info& node);
  std::vector<own_device> devices_on(const node_info& node);

  /// Brings the rooms that are kept for the rows up to date.
  void refresh(const node_table& nodes);
  const node_room& operator[](row_id row) const { return rooms_[row]; }
  const summary& summary_of(row_id row) const { return summaries_[row]; }

  /// Many nodes are alike, so scores are remembered by a hash of the room and of the pod's signature.
  template <class Score>
  points remembered(std::uint64_t key, Score score) {
    auto& slot = scores_[key % scores_.size()];
    if (slot.first != key)
      slot = {key, score()};
    return slot.second;
  }

  void row_changed(const node_info& row) override;

private:
  const workload_mix& mix() const { return mix_.value.as<workload_mix>(); }
  mix_members groups_for(const model::node& node, mix_members kinds) const;
  mix_members kinds_of(const std::string& driver, const model::device& device);
  const device_type* type_with(const device_traits& traits,
                               const std::vector<model::device_capacity>& capacity);

  edition mix_;
  edition supply_;
  selector_cache selectors_;
  boost::unordered_flat_map<std::uint64_t, mix_members> kinds_by_fingerprint_;
  boost::unordered_flat_map<std::uint64_t, std::unique_ptr<device_type>> types_;
  std::vector<node_room> rooms_;
  std::vector<summary> summaries_;
  std::vector<bool> is_stale_;
  std::vector<row_id> stale_;
  std::vector<std::pair<std::uint64_t, points>> scores_{4096};
};

} // namespace usher::plugins
