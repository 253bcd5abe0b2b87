#include "usher/plugins/fragmentation/device_type.hpp"

#include "usher/plugins/devices/inventory.hpp"

#include <map>

namespace usher::plugins {
namespace {

/// The pods that would fill a remainder may not come, so a whole device is worth more than two halves.
constexpr double trust_in_remainders = 0.9;
constexpr std::size_t most_priced_shares = 32;
/// Beyond this, a node's units of a resource are no devices that one pod might want all of.
constexpr std::int64_t most_devices_of_a_node = 32;

using weighted_values = std::vector<std::pair<double, double>>;

std::array<double, device_worth::levels> quantiles_of(weighted_values values, double total_weight) {
  std::ranges::sort(values);
  std::array<double, device_worth::levels> found{};
  std::size_t level = 0;
  double below = 0;
  for (const auto& [value, weight] : values)
    for (below += weight;
         level < found.size() && below * found.size() >= total_weight * (static_cast<double>(level) + 0.5);
         ++level)
      found[level] = value;
  return found;
}

} // namespace

void device_worth::add(const device_worth& more, double times) {
  value += times * more.value;
  pods += times * more.pods;
  for (std::size_t i = 0; i < levels; ++i) {
    cpu[i] += times * more.cpu[i];
    memory[i] += times * more.memory[i];
  }
}

double device_worth::usable_with(double free_cpu, double free_memory, double free_pods) const {
  if (value < 1e-9)
    return 0;
  const double by_pods = pods > free_pods ? free_pods / pods : 1;
  double sum = 0;
  for (std::size_t i = 0; i < levels; ++i) // With a unit more on both sides, no need means no limit.
    sum += std::min(by_pods, std::min((free_cpu + 1) / (cpu[i] + 1), (free_memory + 1) / (memory[i] + 1)));
  return value * sum / levels;
}

bool device_type::large_shape::fits(std::int64_t free_devices, std::int64_t all_devices, double free_cpu,
                                    double free_memory) const {
  const bool has_devices =
    count != demand_shape::whole_node
      ? free_devices >= count
      : free_devices == all_devices && all_devices > 1 && all_devices <= most_devices_of_a_node;
  return has_devices && cpu <= free_cpu && memory <= free_memory;
}

device_type::device_type(device_traits traits, std::uint64_t digest, const workload_mix& mix)
  : traits_(std::move(traits)), digest_(digest), worths_(whole_device + 1) {
  const auto share_of = [&](const demand_shape& shape) {
    return (traits_.groups >> shape.group & 1) != 0 ? share_for(mix.groups[shape.group].kind, shape.capacity)
                                                    : 0;
  };
  double demand = 0;
  auto fewest = INT32_MAX;
  for (const auto& shape : mix.shapes) {
    if (const auto share = share_of(shape); share > 0 && shape.count != demand_shape::whole_node) {
      const double count = shape.count;
      takers_.push_back({share, shape.cpu / count, shape.memory / count, shape.pods});
      demand += shape.pods * count * share / whole_device;
      fewest = std::min(fewest, shape.count);
    }
  }
  unit_ = takers_.empty() || fewest <= 8 ? 1 : 1.0 / fewest;
  for (std::uint32_t position = 0; position < mix.large_shapes.size(); ++position) {
    const auto& shape = mix.shapes[mix.large_shapes[position]];
    if (const double own = static_cast<double>(shape.pods) * std::max(shape.count, 1);
        share_of(shape) == whole_device)
      large_shapes_.push_back({position, shape.count, shape.cpu, shape.memory, own / std::max(demand, own)});
  }
  price_remainders();
}

void device_type::price_remainders() {
  std::map<int, double> by_share;
  for (const auto& each : takers_)
    if (each.share < whole_device)
      by_share[each.share] += each.pods;
  std::vector<share_demand> demand;
  demand.reserve(by_share.size());
  for (const auto& [share, pods] : by_share)
    demand.push_back({share, pods});
  std::ranges::stable_sort(demand, std::greater{}, &share_demand::pods);
  demand.resize(std::min(demand.size(), most_priced_shares));
  std::ranges::sort(demand, {}, &share_demand::share);
  if (!demand.empty())
    remainder_values_ = values_of_remainders(demand);
}

int device_type::share_for(std::uint32_t kind, const std::vector<model::named_amount>& capacity) const {
  if ((traits_.kinds >> kind & 1) == 0)
    return 0;
  if (!traits_.partition_shares.empty())
    return traits_.partition_shares[kind];
  for (const auto& wanted : capacity)
    if (const auto own = std::ranges::find(traits_.capacity, wanted.name, &model::device_capacity::name);
        own == traits_.capacity.end() || own->milli < wanted.milli)
      return 0;
  if (!traits_.is_shareable)
    return whole_device;
  model::int128 largest = 1;
  for (const auto& each : traits_.capacity) {
    const auto taken = plugins::share_of(each, capacity);
    if (!taken || *taken > each.milli)
      return 0;
    if (each.milli > 0)
      largest = std::max(largest, model::int128{*taken} * whole_device / each.milli);
  }
  return static_cast<int>(largest);
}

device_worth device_type::appraise(int free) const {
  weighted_values cpu, memory;
  double total = 0;
  for (const auto& each : takers_) {
    if (each.share > free)
      continue;
    const int copies = free / each.share;
    const double snugness = static_cast<double>(each.share) / free; // A pod is sent where it leaves little.
    const double weight = each.pods * snugness * snugness;
    cpu.emplace_back(each.cpu * copies, weight);
    memory.emplace_back(each.memory * copies, weight);
    total += weight;
  }
  if (cpu.empty() || (free < whole_device && remainder_values_.empty()))
    return {};
  const double value = free == whole_device ? 1 : trust_in_remainders * remainder_values_[free];
  const double part_to_fill = std::min(1.0, value * whole_device / free);
  device_worth worth{value * unit_, part_to_fill * unit_};
  worth.add({.cpu = quantiles_of(std::move(cpu), total), .memory = quantiles_of(std::move(memory), total)},
            part_to_fill);
  return worth;
}

} // namespace usher::plugins
