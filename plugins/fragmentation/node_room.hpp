#pragma once

#include "usher/plugins/fragmentation/device_type.hpp"

#include <boost/container/small_vector.hpp>

namespace usher::plugins {

/// A node's devices of one type.
struct free_devices {
  const device_type* type = nullptr;
  std::int64_t all = 0;
  std::int64_t whole = 0; ///< How many are unused.
  boost::container::small_vector<std::int16_t, 8>
    remainders; ///< What is free of the others, in rising order.

  /// In thousandths.
  std::int64_t amount() const;
  device_worth worth() const;
};

/// What is free on a node.
struct node_room {
  double cpu = 0;
  double memory = 0;
  double pods = 0;
  boost::container::small_vector<free_devices, 1> devices;

  /// Nodes with the same one get the same scores.
  std::uint64_t digest() const;
};

/// What placing one pod takes from later pods.
///
/// A node's free devices are worth the part of them that pods of the mix could fill, given the remainders of
/// shared devices and the cpu and memory beside them. They are worth more if a large shape fits there, the
/// more so as such nodes run out. The loss is the fall in that worth, plus a price for devices that pods with
/// no other choice compete for. It is in devices.
class placement_loss {
public:
  /// The note and the mix have to outlive it.
  placement_loss(const model::pod& pod, const packing_note& note, const workload_mix& mix,
                 const scarcity& supply);

  bool may_fit(double free_cpu, double free_memory) const {
    return cpu_ <= free_cpu && memory_ <= free_memory;
  }
  /// Higher is better. Of two nodes with the same loss, it is the one with less left.
  points score(const node_room& room) const;
  /// Of taking one device, for the first request that it suits. `free` is what is left of it. Nothing if it
  /// suits none.
  std::optional<double> of_taking(const node_room& room, const free_devices& among, int free) const;

  static constexpr points lowest_score = -2'000'000'000;

private:
  struct known_ask {
    std::uint32_t kind = 0; ///< Its position in the mix.
    const device_ask* ask = nullptr;
  };

  /// Some devices while the pod is taking its own.
  struct taking {
    free_devices left;
    device_worth worth;
  };

  double value_of(const free_devices& devices, std::int64_t whole, const device_worth& worth, double cpu,
                  double memory, double pods) const;
  double value_after(const node_room& room, const taking& devices, int free, int share) const;
  double price_of(const device_type& type, double devices) const;
  /// Returns the price, or nothing if the devices cannot meet the ask.
  std::optional<double> take(const node_room& room, const known_ask& wanted, taking& from) const;

  double cpu_;
  double memory_;
  const scarcity& supply_;
  boost::container::small_vector<known_ask, 2> asks_;
};

} // namespace usher::plugins
