#pragma once

#include "usher/plugins/fragmentation/share_values.hpp"
#include "usher/plugins/fragmentation/workload_mix.hpp"

namespace usher::plugins {

/// All that tells one device from another, as far as a mix goes.
struct device_traits {
  mix_members kinds = 0;  ///< Those that it will do for.
  mix_members groups = 0; ///< Those that may also go to its node.
  bool is_shareable = false;
  std::vector<model::device_capacity> capacity;
  /// Only for the counter set of partitions, which counts as one device: by kind, the smallest partition.
  std::vector<std::int32_t> partition_shares;
};

/// What some free devices are worth to later pods, and what those pods would need beside them.
struct device_worth {
  /// The pods that fill them may be lean or heavy, so the needs are given at so many quantiles.
  static constexpr std::size_t levels = 8;

  double value = 0; ///< In devices.
  double pods = 0;
  std::array<double, levels> cpu{};
  std::array<double, levels> memory{};

  void add(const device_worth& more, double times);
  /// The part of the value that can be had with what else is free on the node.
  double usable_with(double free_cpu, double free_memory, double free_pods) const;
};

/// What a mix of pods makes of the devices that have the same traits.
class device_type {
public:
  /// A shape that needs several of them on one node.
  struct large_shape {
    std::uint32_t position = 0; ///< In `workload_mix::large_shapes`.
    std::int32_t count = 0;
    double cpu = 0;
    double memory = 0;
    double share_of_demand = 0;

    bool fits(std::int64_t free_devices, std::int64_t all_devices, double free_cpu, double free_memory) const;
  };

  device_type(device_traits traits, std::uint64_t digest, const workload_mix& mix);

  const device_traits& traits() const { return traits_; }
  std::uint64_t digest() const { return digest_; }
  /// What one is worth. That is 1, unless every pod takes several, as of a resource that counts gigabytes.
  double unit() const { return unit_; }
  std::span<const large_shape> large_shapes() const { return large_shapes_; }

  /// The thousandths of a device that such a request takes, or 0 if the device will not do.
  int share_for(std::uint32_t kind, const std::vector<model::named_amount>& capacity) const;
  /// Of one device with so many thousandths free. It stays valid.
  const device_worth& worth_of(int free) const {
    return worths_[free] ? *worths_[free] : *(worths_[free] = std::make_unique<device_worth>(appraise(free)));
  }

private:
  struct taker {
    int share = 0;
    double cpu = 0; ///< These two are for each device.
    double memory = 0;
    double pods = 0;
  };

  void price_remainders();
  device_worth appraise(int free) const;

  device_traits traits_;
  std::uint64_t digest_;
  double unit_ = 1;
  std::vector<taker> takers_;
  std::vector<large_shape> large_shapes_;
  std::vector<double> remainder_values_;                      ///< Empty if no pod takes part of one.
  mutable std::vector<std::unique_ptr<device_worth>> worths_; ///< Each is worked out when it is first needed.
};

} // namespace usher::plugins
