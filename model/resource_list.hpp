#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace usher::model {

/// What a sum of amounts saturates at. No node offers this much, so a saturated request fits nowhere.
inline constexpr std::int64_t boundless = std::numeric_limits<std::int64_t>::max();

/// Both arguments are amounts, and so not negative.
constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  return a > boundless - b ? boundless : a + b;
}

/// A resource with a domain of its own, such as `example.com/gpu`.
bool is_extended_resource(std::string_view name);

/// Followed by the name of a DeviceClass, it names the devices of that class as a resource.
inline constexpr std::string_view device_class_prefix = "deviceclass.resource.kubernetes.io/";

/// Whether a DeviceClass can stand behind a resource of this name.
inline bool may_be_devices(std::string_view name) {
  return name.starts_with(device_class_prefix) || is_extended_resource(name);
}

/// Any resource that scheduling tracks besides cpu, memory, ephemeral-storage and pods.
bool is_scalar_resource(std::string_view name);

/// Amounts of resources: cpu in millicores, everything else in whole units. None is negative.
struct resource_list {
  struct scalar {
    std::string name;
    std::int64_t amount = 0;
    bool operator==(const scalar&) const = default;
  };

  std::int64_t pods = 0;
  std::int64_t cpu = 0;
  std::int64_t memory = 0;
  std::int64_t ephemeral_storage = 0;
  std::vector<scalar> scalars; ///< Sorted by name.

  /// Zero for a resource that is absent.
  std::int64_t operator[](std::string_view name) const {
    const auto member = member_named(name);
    return member != nullptr ? this->*member : scalar_named(name);
  }

  /// Ignores a resource that scheduling does not track.
  void add(std::string_view name, std::int64_t amount);
  resource_list& operator+=(const resource_list& other);

  /// Calls `visit(name, amount)` for each amount above zero.
  template <class Visitor>
  void for_each(Visitor visit) const {
    const auto offer = [&](std::string_view name, std::int64_t amount) {
      if (amount > 0)
        visit(name, amount);
    };
    offer("pods", pods);
    offer("cpu", cpu);
    offer("memory", memory);
    offer("ephemeral-storage", ephemeral_storage);
    for (const auto& [name, amount] : scalars)
      offer(name, amount);
  }

  bool operator==(const resource_list&) const = default;

private:
  static constexpr std::int64_t resource_list::*member_named(std::string_view name) {
    using namespace std::string_view_literals;
    return name == "cpu"sv                 ? &resource_list::cpu
           : name == "memory"sv            ? &resource_list::memory
           : name == "pods"sv              ? &resource_list::pods
           : name == "ephemeral-storage"sv ? &resource_list::ephemeral_storage
                                           : nullptr;
  }
  std::int64_t scalar_named(std::string_view name) const;
};

} // namespace usher::model
