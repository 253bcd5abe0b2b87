#include "usher/plugins/fragmentation/node_room.hpp"

#include <cmath>
#include <numeric>

namespace usher::plugins {
namespace {

/// What a device is worth on top, if all demand is of large shapes and they fit on its node. It is small, as
/// nodes have to be started on anyway. Their urgency multiplies it.
constexpr double worth_for_large_shapes = 0.1;
constexpr double price_of_pressure = 8;
/// For each entry of `firstAvailable` that a node cannot meet.
constexpr double price_of_a_fallback = 64;
/// What is left on a node counts for at most this, so it only breaks ties.
constexpr double weight_of_leftovers = 0.001;
constexpr double points_a_device = 1 << 20;

/// From 0 to 1, and a half at `middle`.
double saturated(double amount, double middle) {
  return amount / (amount + middle);
}

} // namespace

std::int64_t free_devices::amount() const {
  return std::accumulate(remainders.begin(), remainders.end(), whole * whole_device);
}

device_worth free_devices::worth() const {
  device_worth sum;
  sum.add(type->worth_of(whole_device), static_cast<double>(whole));
  for (const auto each : remainders)
    sum.add(type->worth_of(each), 1);
  return sum;
}

std::uint64_t node_room::digest() const {
  auto sum = model::mix(std::bit_cast<std::uint64_t>(cpu), std::bit_cast<std::uint64_t>(memory));
  sum = model::mix(sum, std::bit_cast<std::uint64_t>(pods));
  for (const auto& each : devices) {
    sum = model::mix(model::mix(model::mix(sum, each.type->digest()), each.all), each.whole);
    for (const auto free : each.remainders)
      sum = model::mix(sum, free);
  }
  return sum;
}

placement_loss::placement_loss(const model::pod& pod, const packing_note& note, const workload_mix& mix,
                               const scarcity& supply)
  : cpu_(static_cast<double>(pod.spec.uses.request.cpu)),
    memory_(static_cast<double>(pod.spec.uses.request.memory)), supply_(supply) {
  for (const auto& each : note.asks)
    if (const auto kind = std::ranges::find(mix.kinds, each.kind, &device_kind::key); kind != mix.kinds.end())
      asks_.push_back({static_cast<std::uint32_t>(kind - mix.kinds.begin()), &each});
}

double placement_loss::value_of(const free_devices& devices, std::int64_t whole, const device_worth& worth,
                                double cpu, double memory, double pods) const {
  double large = 0;
  if (whole > 1 && pods >= 1)
    for (const auto& shape : devices.type->large_shapes())
      if (shape.fits(whole, devices.all, cpu, memory))
        large += shape.share_of_demand * supply_.urgency[shape.position];
  return worth.usable_with(cpu, memory, std::max(pods, 0.0)) +
         worth_for_large_shapes * large * static_cast<double>(whole) * devices.type->unit();
}

/// With the pod on the node, and `share` taken from a device of which `free` is left.
double placement_loss::value_after(const node_room& room, const taking& devices, int free, int share) const {
  auto worth = devices.worth;
  worth.add(devices.left.type->worth_of(free), -1);
  worth.add(devices.left.type->worth_of(free - share), 1);
  return value_of(devices.left, devices.left.whole - (free == whole_device ? 1 : 0), worth,
                  std::max(room.cpu - cpu_, 0.0), std::max(room.memory - memory_, 0.0), room.pods - 1);
}

double placement_loss::price_of(const device_type& type, double devices) const {
  double pressure = 0;
  for_each_bit(type.traits().groups, [&](std::uint32_t group) { pressure += supply_.pressure[group]; });
  // Like a logarithm it grows ever more slowly, and unlike one it is rounded alike on every machine.
  return price_of_pressure * (std::sqrt(std::sqrt(1 + pressure)) - 1) * devices * type.unit();
}

std::optional<double> placement_loss::take(const node_room& room, const known_ask& wanted,
                                           taking& from) const {
  auto& [type, all, whole, remainders] = from.left;
  const auto share = type->share_for(wanted.kind, wanted.ask->capacity);
  const auto count = wanted.ask->count == demand_shape::whole_node ? all : wanted.ask->count;
  if (share == 0 || (share == whole_device && whole < count))
    return std::nullopt;
  if (share == whole_device) {
    whole -= count;
    from.worth.add(type->worth_of(whole_device), -static_cast<double>(count));
    return price_of(*type, static_cast<double>(count));
  }
  const auto copies = std::accumulate(remainders.begin(), remainders.end(), whole * (whole_device / share),
                                      [&](std::int64_t sum, int free) { return sum + free / share; });
  if (copies < count)
    return std::nullopt;
  for (auto taken = std::min<std::int64_t>(count, model::max_allocated_devices); taken > 0; --taken) {
    std::pair best{-HUGE_VAL, 0};
    int tried = 0;
    const auto consider = [&](int free) {
      if (free >= share && std::exchange(tried, free) != free)
        if (const auto value = value_after(room, from, free, share); value > best.first + 1e-9)
          best = {value, free};
    };
    std::ranges::for_each(remainders, consider);
    consider(whole > 0 ? whole_device : 0);
    const auto free = best.second;
    free == whole_device ? void(--whole) : void(remainders.erase(std::ranges::find(remainders, free)));
    remainders.insert(std::ranges::lower_bound(remainders, free - share),
                      static_cast<std::int16_t>(free - share));
    from.worth.add(type->worth_of(free), -1);
    from.worth.add(type->worth_of(free - share), 1);
  }
  return price_of(*type, static_cast<double>(count) * share / whole_device);
}

points placement_loss::score(const node_room& room) const {
  if (!may_fit(room.cpu, room.memory))
    return lowest_score;
  double loss = 0;
  boost::container::small_vector<taking, 2> all;
  for (const auto& each : room.devices) {
    const auto& worth = all.emplace_back(taking{each, each.worth()}).worth;
    loss += value_of(each, each.whole, worth, room.cpu, room.memory, room.pods);
  }
  bool is_met = false;
  for (const auto& wanted : asks_) {
    if (wanted.ask->is_fallback && is_met)
      continue;
    std::optional<double> price;
    for (auto each = all.begin(); !price && each != all.end(); ++each)
      price = take(room, wanted, *each);
    is_met = price.has_value();
    loss += price.value_or(price_of_a_fallback);
  }
  const double cpu = room.cpu - cpu_, memory = room.memory - memory_;
  double devices = 0;
  for (const auto& [left, worth] : all) {
    loss -= value_of(left, left.whole, worth, cpu, memory, room.pods - 1);
    devices += static_cast<double>(left.amount()) * left.type->unit() / whole_device;
  }
  loss +=
    weight_of_leftovers * (2 * saturated(devices, 8) + saturated(cpu, 64'000) + saturated(memory, 256e9));
  return static_cast<points>(std::clamp<double>(-loss * points_a_device, lowest_score, -lowest_score));
}

std::optional<double> placement_loss::of_taking(const node_room& room, const free_devices& among,
                                                int free) const {
  for (const auto& [kind, ask] : asks_) {
    const auto share = among.type->share_for(kind, ask->capacity);
    if (share == 0 || share > free)
      continue;
    const taking before{among, among.worth()};
    return value_after(room, before, 0, 0) - value_after(room, before, free, share) +
           price_of(*among.type, static_cast<double>(share) / whole_device);
  }
  return std::nullopt;
}

} // namespace usher::plugins
