#pragma once

#include <cstddef>
#include <cstdint>

/// What bounds the time, memory and stack that one selector can take. docs/selectors.md states them too.
namespace usher::cel::limits {

inline constexpr std::size_t text_bytes = 10'240;
/// Of brackets, arguments and conditionals within one another.
inline constexpr int nesting = 250;
/// Of the syntax tree, where a chain such as `a + b + c` counts too, and of values within values.
inline constexpr int depth = 1000;
/// See `meter` for these two.
inline constexpr std::uint64_t cost = 1'000'000;
inline constexpr std::uint64_t work = 100'000'000;
/// A longer error is cut short.
inline constexpr std::size_t error_characters = 512;

} // namespace usher::cel::limits
