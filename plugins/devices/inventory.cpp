#include "usher/plugins/devices/inventory.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace usher::plugins {
namespace {

using model::resource_slice;

template <class Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

bool is_reachable(const resource_slice& slice, const model::device& device, const model::node& node) {
  const auto& reach = slice.reach ? slice.reach : device.reach;
  return reach && reach->includes(node);
}

const model::named_amount* find_counter(const resource_slice& slice, std::string_view set,
                                        std::string_view name) {
  const auto* counters = find_named(slice.counters, set);
  return counters != nullptr ? find_named(counters->counters, name) : nullptr;
}

/// Whether no two counter sets have one name, and every counter that a device draws on exists.
bool has_sound_counters(std::span<const resource_slice* const> slices) {
  std::unordered_map<std::string_view, const model::counter_set*> sets;
  for (const auto* slice : slices)
    for (const auto& each : slice->counters)
      if (!sets.emplace(each.name, &each).second)
        return false;
  const auto exists = [&](const model::counter_set& drawn) {
    const auto set = sets.find(drawn.name);
    return set != sets.end() && std::ranges::all_of(drawn.counters, [&](const auto& each) {
             return find_named(set->second->counters, each.name) != nullptr;
           });
  };
  return std::ranges::all_of(slices, [&](const resource_slice* slice) {
    return std::ranges::all_of(slice->devices,
                               [&](const auto& each) { return std::ranges::all_of(each.consumes, exists); });
  });
}

/// Those of the newest generation, among the pool's slices that `count`.
template <class Predicate>
std::vector<const resource_slice*> newest_slices(const device_pool& pool, Predicate counts) {
  std::vector<const resource_slice*> slices;
  for (const auto& each : pool.slices) {
    const auto* slice = &each->as<resource_slice>();
    if (!counts(*slice))
      continue;
    if (!slices.empty() && slice->generation > slices.front()->generation)
      slices.clear();
    if (slices.empty() || slice->generation == slices.front()->generation)
      slices.push_back(slice);
  }
  return slices;
}

bool has_conditions(const resource_slice* slice) {
  return std::ranges::any_of(slice->devices, &model::device::has_binding_conditions);
}

/// The shares of a device draw once between them. Admin access to one in use draws again, as in
/// kube-scheduler.
bool would_draw_counters(const inventory::offer& item) {
  return !item.is_shareable || item.users == 0;
}

} // namespace

const model::attribute_value* inventory::offer::attribute(std::string_view name) const {
  const auto* found = find_named(device->attributes, name);
  if (const auto slash = name.find('/'); found == nullptr && name.substr(0, slash) == slice->driver)
    found = find_named(device->attributes, name.substr(slash + 1));
  return found != nullptr ? &found->value : nullptr;
}

inventory::inventory(const model::node& node, std::span<const pool_ptr> local,
                     std::span<const pool_ptr> shared, const device_features& enabled)
  : enabled_(enabled) {
  const auto name_of = [](const pool_ptr& pool) {
    const auto& slice = pool->slices.front()->as<resource_slice>();
    return std::tie(slice.driver, slice.pool);
  };
  while (!local.empty() || !shared.empty()) {
    auto& next =
      local.empty() || (!shared.empty() && name_of(shared[0]) < name_of(local[0])) ? shared : local;
    add_pool(*next.front(), node);
    next = next.subspan(1);
  }
  if (enabled_.binding_conditions)
    put_off_conditions();
}

/// So that a device which is ready now is preferred.
void inventory::put_off_conditions() {
  std::unordered_map<const resource_slice*, int> lateness;
  for (const auto& slices : pools_)
    if (std::ranges::any_of(slices, has_conditions))
      for (const auto* slice : slices)
        lateness[slice] = !enabled_.tries_slices_by_name && has_conditions(slice) ? 2 : 1;
  if (!lateness.empty())
    std::ranges::stable_sort(offers_, {}, [&](const offer& item) {
      const auto late = lateness[item.slice];
      return std::tuple{late > 0, item.pool, late};
    });
}

bool inventory::is_visible(const resource_slice& slice, const model::node& node) const {
  const auto is_here = [&](const model::device& each) { return is_reachable(slice, each, node); };
  return slice.reach ? slice.reach->includes(node)
                     : enabled_.partitions && std::ranges::any_of(slice.devices, is_here);
}

/// A pool is judged by the slices that the node sees. From 1.35 the other slices count if those are too few
/// or too many, though never for the names of devices.
void inventory::add_pool(const device_pool& pool, const model::node& node) {
  auto found = newest_slices(pool, [&](const resource_slice& each) { return is_visible(each, node); });
  if (found.empty())
    return;
  const auto& first = *found.front();
  const auto repeated = pool.repeats_a_name ? repeated_name(found) : "";
  if (enabled_.skips_bad_pools && std::ssize(found) != first.slices_in_pool)
    found = newest_slices(pool, [](const resource_slice& /*any*/) { return true; });
  if (found.front()->generation > first.generation)
    return;
  const auto& slices = pools_.emplace_back(std::move(found));
  const auto id = [&] { return first.driver + '/' + first.pool; };
  if (std::ssize(slices) != first.slices_in_pool) {
    incomplete_pool_ = id();
    if (enabled_.skips_bad_pools)
      return;
  }
  if (!repeated.empty()) {
    invalid_pool_ = id();
    repeated_device_ = repeated;
    return;
  }
  if (enabled_.skips_bad_pools && enabled_.partitions && !has_sound_counters(slices)) {
    invalid_pool_ = id();
    return;
  }
  const bool has_groups = std::ranges::any_of(slices, &resource_slice::has_compatibility_groups);
  for (const auto* slice : slices) {
    for (const auto& device : slice->devices) {
      auto item = amounts(pool, *slice, device);
      item.unsupported = has_groups && !device.consumes.empty()
                           ? model::unsupported_field::compatibility_groups
                           : device.unsupported;
      if (is_reachable(*slice, device, node))
        offers_.push_back(std::move(item));
    }
  }
}

/// A device that is in use draws on its counters, even if this node cannot reach it.
inventory::offer inventory::amounts(const device_pool& pool, const resource_slice& slice,
                                    const model::device& device) {
  offer item{&slice, &device, pools_.size() - 1, enabled_.consumable_capacity && device.is_shareable};
  item.used.resize(item.is_shareable ? device.capacity.size() : 0);
  for (const auto& use :
       std::ranges::equal_range(pool.in_use, device.name, {}, &model::allocated_device::device)) {
    ++item.users;
    item.is_taken_whole |= use.share_id.empty();
    for (std::size_t i = 0; i < item.used.size(); ++i)
      if (const auto* amount = find_named(use.consumed, device.capacity[i].name))
        item.used[i] += amount->milli;
  }
  if (item.users > 0)
    draw_counters(item, 1);
  return item;
}

bool inventory::is_large_enough(const offer& item, const model::device_demand& demand) const {
  return std::ranges::all_of(demand.capacity, [&](const model::named_amount& wanted) {
    const auto* capacity = find_named(item.device->capacity, wanted.name);
    return enabled_.consumable_capacity && capacity != nullptr && capacity->milli >= wanted.milli;
  });
}

bool inventory::has_a_share_left(const offer& item, const model::device_demand& demand) {
  for (std::size_t i = 0; i < item.used.size(); ++i) {
    const auto& capacity = item.device->capacity[i];
    if (const auto share = share_of(capacity, demand.capacity);
        !share || item.used[i] + *share > capacity.milli)
      return false;
  }
  return true;
}

bool inventory::take(offer& item, const model::device_demand& demand) {
  if ((!enabled_.partitions && !item.device->consumes.empty()) || !has_a_share_left(item, demand))
    return false;
  if (would_draw_counters(item) && !draw_counters(item, 1)) {
    draw_counters(item, -1);
    return false;
  }
  draw_capacity(item, demand, 1);
  ++item.users;
  return true;
}

void inventory::put_back(offer& item, const model::device_demand& demand) {
  draw_capacity(item, demand, -1);
  --item.users;
  if (would_draw_counters(item))
    draw_counters(item, -1);
}

bool inventory::prefer(std::span<const model::device* const> devices) {
  boost::unordered_flat_map<const model::device*, std::size_t> places;
  for (const auto* each : devices)
    places.try_emplace(each, places.size());
  const auto rank = [&](const offer& item) {
    const auto found = places.find(item.device);
    return std::pair{item.device->has_binding_conditions, found == places.end() ? SIZE_MAX : found->second};
  };
  if (std::ranges::is_sorted(offers_, {}, rank))
    return false;
  std::ranges::stable_sort(offers_, {}, rank);
  return true;
}

const model::counter_set* inventory::counters_of(const offer& item) const {
  if (item.device->consumes.empty())
    return nullptr;
  const auto& name = item.device->consumes.front().name;
  const auto* found = find_named(item.slice->counters, name);
  for (const auto* other : pools_[item.pool])
    found = found != nullptr ? found : find_named(other->counters, name);
  return found;
}

model::int128 inventory::drawn_of(const model::named_amount& counter) const {
  const auto found = drawn_.find(&counter);
  return found == drawn_.end() ? 0 : found->second;
}

void inventory::draw_capacity(offer& item, const model::device_demand& demand, int sign) {
  for (std::size_t i = 0; i < item.used.size(); ++i)
    item.used[i] += model::int128{sign} * share_of(item.device->capacity[i], demand.capacity).value_or(0);
}

bool inventory::draw_counters(const offer& item, int sign) {
  bool fits = true;
  for (const auto& [set, amounts] : item.device->consumes) {
    for (const auto& [name, milli] : amounts) {
      const auto* counter = find_counter(*item.slice, set, name);
      for (const auto* other : pools_[item.pool])
        counter = counter != nullptr ? counter : find_counter(*other, set, name);
      const bool has_room =
        counter != nullptr && (drawn_[counter] += model::int128{sign} * milli) <= counter->milli;
      fits = fits && has_room;
    }
  }
  return fits;
}

std::optional<std::int64_t> share_of(const model::device_capacity& capacity,
                                     const std::vector<model::named_amount>& requests) {
  const auto& policy = capacity.policy;
  const auto* wanted = find_named(requests, capacity.name);
  if (wanted == nullptr)
    return policy.fallback.value_or(capacity.milli);
  if (!policy.choices.empty()) {
    const auto choice = std::ranges::lower_bound(policy.choices, wanted->milli);
    return choice == policy.choices.end() ? std::nullopt : std::optional{*choice};
  }
  model::int128 share = std::max(wanted->milli, policy.least);
  if (policy.step > 0)
    share += (policy.step - (share - policy.least) % policy.step) % policy.step;
  return share <= policy.most ? std::optional{static_cast<std::int64_t>(share)} : std::nullopt;
}

} // namespace usher::plugins
