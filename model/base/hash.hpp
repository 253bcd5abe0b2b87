#pragma once

#include "usher/model/base/wire.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <string>

/// Hashes of 64 bits, which are the same in every process of one release.
namespace usher::model {

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

/// With either argument fixed, no two values of the other give the same result.
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  auto bits = ((std::rotl(seed, 29) + 0x9E37'79B9'7F4A'7C15) ^ value) * 0xD6E8'FEB8'6659'FD93;
  bits = (bits ^ bits >> 32) * 0xD6E8'FEB8'6659'FD93;
  return bits ^ bits >> 29;
}

/// For all that `wire` covers. A class that has a `hash()` of its own is not looked into.
template <class T>
std::uint64_t hash_of(const T& value, std::uint64_t seed = 0) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return mix(seed, static_cast<std::uint64_t>(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return hash_bytes(value, seed);
  } else if constexpr (requires { value.hash(); }) {
    return mix(seed, value.hash());
  } else if constexpr (wire::is_a<T, std::vector>) {
    seed = mix(seed, value.size());
    for (const auto& item : value)
      seed = hash_of(item, seed);
    return seed;
  } else if constexpr (wire::is_a<T, std::optional>) {
    return value ? hash_of(*value, seed + 1) : mix(seed, 0);
  } else if constexpr (wire::is_a<T, std::variant>) {
    return std::visit([&](const auto& held) { return hash_of(held, seed + value.index()); }, value);
  } else if constexpr (std::is_aggregate_v<T>) {
    boost::pfr::for_each_field(value, [&](const auto& member) { seed = hash_of(member, seed); });
    return seed;
  } else {
    return hash_bytes(wire::encode(value), seed);
  }
}

/// For a table whose keys are texts, or have a hash already.
struct quick_hash {
  using is_transparent = void;
  using is_avalanching = void;
  std::size_t operator()(std::string_view text) const { return hash_bytes(text); }
  template <class Key>
  requires requires(const Key& key) { key.hash(); }
  std::size_t operator()(const Key& key) const { return key.hash(); }
};

template <class Key, class Value>
using quick_map = boost::unordered_flat_map<Key, Value, quick_hash, std::equal_to<>>;

} // namespace usher::model
