#pragma once

#include "usher/plugins/framework/features.hpp"
#include "usher/plugins/framework/node_local_objects.hpp"

#include <span>
#include <unordered_map>

namespace usher::plugins {

/// The devices that one node can reach, and what is left of them while a search takes some and puts them
/// back.
class inventory {
public:
  struct offer {
    const model::resource_slice* slice = nullptr;
    const model::device* device = nullptr;
    std::size_t pool = 0;
    bool is_shareable = false;
    bool is_taken_whole = false;     ///< By another claim.
    std::uint32_t users = 0;         ///< With those of the search.
    std::vector<model::int128> used; ///< By capacity, if it is shareable.
    model::unsupported_field unsupported = model::unsupported_field::none;

    const model::device_reach& reach() const { return slice->reach ? *slice->reach : *device->reach; }
    /// Null if it has none of that fully qualified name.
    const model::attribute_value* attribute(std::string_view name) const;
    std::string id() const { return slice->driver + '/' + slice->pool + '/' + device->name; }
  };

  /// The pools have to outlive it.
  inventory(const model::node& node, std::span<const pool_ptr> local, std::span<const pool_ptr> shared,
            const device_features& enabled);

  /// By driver, pool and slice, with the pools that have binding conditions last. An invalid pool has none,
  /// and from 1.35 neither has an incomplete one.
  std::span<offer> offers() { return offers_; }
  /// As `driver/pool`, or empty if there is no such pool.
  const std::string& incomplete_pool() const { return incomplete_pool_; }
  const std::string& invalid_pool() const { return invalid_pool_; }
  const std::string& repeated_device() const { return repeated_device_; }

  /// Whether the device has the capacities that are asked for, when nothing else uses it.
  bool is_large_enough(const offer& item, const model::device_demand& demand) const;
  /// True of a device that is not shareable, even in use.
  static bool has_a_share_left(const offer& item, const model::device_demand& demand);
  /// Takes the device, or its share, unless its capacity or a counter would run out.
  bool take(offer& item, const model::device_demand& demand);
  void put_back(offer& item, const model::device_demand& demand);

  /// Puts these devices first, in this order, but none that has binding conditions before one that has not.
  /// Returns whether the order has changed. Nothing may have been taken yet.
  bool prefer(std::span<const model::device* const> devices);

  /// The counters that a device's first counter set has, which is null if it draws on none.
  const model::counter_set* counters_of(const offer& item) const;
  /// What the devices in use have drawn of one of those.
  model::int128 drawn_of(const model::named_amount& counter) const;

private:
  using slice_list = std::vector<const model::resource_slice*>;

  void add_pool(const device_pool& pool, const model::node& node);
  void put_off_conditions();
  bool is_visible(const model::resource_slice& slice, const model::node& node) const;
  offer amounts(const device_pool& pool, const model::resource_slice& slice, const model::device& device);
  static void draw_capacity(offer& item, const model::device_demand& demand, int sign);
  /// Returns whether nothing is overdrawn afterwards.
  bool draw_counters(const offer& item, int sign);

  const device_features& enabled_;
  std::vector<slice_list> pools_;
  std::vector<offer> offers_;
  std::unordered_map<const model::named_amount*, model::int128> drawn_; ///< By counter.
  std::string incomplete_pool_;
  std::string invalid_pool_;
  std::string repeated_device_;
};

/// What a demand with these requests takes of one capacity of a shareable device. Nothing if the policy
/// forbids it.
std::optional<std::int64_t> share_of(const model::device_capacity& capacity,
                                     const std::vector<model::named_amount>& requests);

} // namespace usher::plugins
