#pragma once

#include "usher/plugins/fragmentation/device_requests.hpp"

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <unordered_map>

namespace usher::plugins {

/// Counts the pods that want devices by their shape: those on nodes, and those that are pending.
class shape_counts {
public:
  device_features enabled;
  bool counts_pending = true;

  /// A pod that is assumed is both. `pod` is its newest version.
  void set_pending(const model::pod_ptr& pod, bool is_pending);
  void set_placed(const model::pod_ptr& pod, bool is_placed);
  void object_changed(const object_change& what);

  /// Reads the claims of the pods that have changed. Returns whether the last mix is outdated: an eighth of
  /// its pods are of other shapes now, or some pod wants other devices or nodes than all of those.
  bool update(const object_table& objects);
  workload_mix take_mix();

private:
  struct shape {
    std::uint64_t group = 0;
    device_kind kind;
    node_rule nodes;
    demand_shape demand;
    std::int64_t pods = 0;
    std::int64_t pods_in_mix = 0; ///< As of the last one.
  };

  struct record {
    model::pod_ptr pod;
    bool is_pending = false;
    std::int32_t placements = 0;
    boost::container::small_vector<std::uint64_t, 1> shapes; ///< Those that it counts for.
    std::optional<model::object_key> missing_claim;
  };

  void note_change(const model::pod_ptr& pod, const std::function<void(record&)>& alter);
  void withdraw(record& each);
  void read(record& each, const object_table& objects);
  void count(std::uint64_t key, int pods);

  model::quick_map<model::pod_uid, record> pods_;
  boost::unordered_flat_set<model::pod_uid, model::quick_hash> unread_;
  std::unordered_multimap<model::object_key, model::pod_uid> by_missing_claim_;
  std::unordered_map<std::uint64_t, shape> shapes_;
  boost::unordered_flat_set<std::uint64_t> groups_in_mix_;
  std::int64_t pods_in_mix_ = 0;
  std::int64_t distance_ = 0; ///< From the counts of the last mix.
  bool has_new_group_ = false;
};

} // namespace usher::plugins
