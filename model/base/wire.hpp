#pragma once

#include "usher/model/base/input_error.hpp"

#include <boost/pfr/core.hpp>

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

/// Bytes from values and back, for what crosses to a shard and for cache signatures.
///
/// It covers numbers, enums, strings, vectors, optionals, variants, pointers to const and any aggregate of
/// those, with no field list to keep in step. Any other class provides `to_bytes()` and `from_bytes(string)`.
/// Equal values give equal bytes. The layout follows the structs, so both ends must be of one release.
namespace usher::model::wire {

static_assert(std::endian::native == std::endian::little);

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_a<Template<Args...>, Template> = true;

/// A list of the project's own, which is made from a vector.
template <class T>
concept like_vector = requires {
  typename T::as_vector;
};

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    out.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    put(out, static_cast<std::uint32_t>(value.size()));
    out += value;
  } else if constexpr (is_a<T, std::vector> || like_vector<T>) {
    put(out, static_cast<std::uint32_t>(value.size()));
    for (const auto& item : value)
      put(out, item);
  } else if constexpr (is_a<T, std::optional> || is_a<T, std::shared_ptr>) {
    put(out, static_cast<bool>(value));
    if (value)
      put(out, *value);
  } else if constexpr (is_a<T, std::variant>) {
    put(out, static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& held) { put(out, held); }, value);
  } else if constexpr (std::is_aggregate_v<T>) {
    boost::pfr::for_each_field(value, [&](const auto& member) { put(out, member); });
  } else {
    put(out, value.to_bytes());
  }
}

inline std::string_view take_bytes(std::string_view& in, std::size_t count) {
  if (count > in.size())
    throw input_error{"the message is cut short"};
  const auto bytes = in.substr(0, count);
  in.remove_prefix(count);
  return bytes;
}

template <class T>
T take(std::string_view& in);

template <class Variant, std::size_t Index = 0>
Variant take_alternative(std::string_view& in, std::size_t index) {
  if constexpr (Index == std::variant_size_v<Variant>)
    throw input_error{"the message holds an unknown alternative"};
  else if (index == Index)
    return take<std::variant_alternative_t<Index, Variant>>(in);
  else
    return take_alternative<Variant, Index + 1>(in, index);
}

template <class T>
T take(std::string_view& in) {
  T value{};
  if constexpr (std::is_same_v<T, bool>) {
    value = take<std::uint8_t>(in) != 0;
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    take_bytes(in, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = take_bytes(in, take<std::uint32_t>(in));
  } else if constexpr (is_a<T, std::vector>) {
    auto count = take<std::uint32_t>(in);
    value.reserve(std::min<std::uint32_t>(count, 64)); // The count has yet to be borne out.
    for (; count > 0; --count)
      value.push_back(take<typename T::value_type>(in));
  } else if constexpr (like_vector<T>) {
    value = take<typename T::as_vector>(in);
  } else if constexpr (is_a<T, std::optional>) {
    if (take<bool>(in))
      value = take<typename T::value_type>(in);
  } else if constexpr (is_a<T, std::shared_ptr>) {
    using pointee = std::remove_const_t<typename T::element_type>;
    if (take<bool>(in))
      value = std::make_shared<pointee>(take<pointee>(in));
  } else if constexpr (is_a<T, std::variant>) {
    value = take_alternative<T>(in, take<std::uint8_t>(in));
  } else if constexpr (std::is_aggregate_v<T>) {
    boost::pfr::for_each_field(value, [&]<class Member>(Member& member) { member = take<Member>(in); });
  } else {
    value = T::from_bytes(take<std::string>(in));
  }
  return value;
}

template <class... Values>
std::string encode(const Values&... values) {
  std::string out;
  if constexpr ((std::is_class_v<Values> || ...))
    out.reserve(112 - 1); // An allocator's size class, less the null. Most signatures and keys fit.
  (put(out, values), ...);
  return out;
}

/// Throws an input_error unless the bytes are exactly one T.
template <class T>
T decode(std::string_view bytes) {
  auto value = take<T>(bytes);
  if (!bytes.empty())
    throw input_error{"the message has bytes left over"};
  return value;
}

} // namespace usher::model::wire
