// A branch on each byte would be mispredicted at every quote. So this takes 64 bytes at once, as a bit each.

#include "usher/model/formats/bracket_matcher.hpp"

#include "usher/model/base/byte_flags.hpp"

#include <array>
#include <bit>
#include <cstdint>

namespace usher::model {
namespace {

using byte_set = std::uint64_t;
constexpr std::size_t block_size = 64;

template <class Predicate>
byte_set bytes_where(const char* block, Predicate is_wanted) {
  std::array<std::uint8_t, block_size> flags;
  for (std::size_t i = 0; i < block_size; ++i)
    flags[i] = is_wanted(block[i]) ? UINT8_MAX : 0;
  return bits_of(flags);
}

/// The bytes from each odd-numbered quote up to the next one.
byte_set between(byte_set quotes) {
  for (std::size_t reach = 1; reach < block_size; reach *= 2)
    quotes ^= quotes << reach;
  return quotes;
}

byte_set first_of(byte_set bytes) {
  return bytes & -bytes;
}

} // namespace

std::size_t bracket_matcher::feed(std::string_view bytes) {
  std::size_t at = 0;
  while (is_open() && bytes.size() - at >= block_size)
    at += feed_block(&bytes[at], block_size);
  if (is_open() && at < bytes.size()) {
    std::array<char, block_size> padded{};
    at += feed_block(padded.data(), bytes.copy(padded.data(), block_size, at));
  }
  return at;
}

std::size_t bracket_matcher::feed_block(const char* block, std::size_t size) {
  const auto last = byte_set{1} << (size - 1);
  const auto backslashes = bytes_where(block, [](char c) { return c == '\\'; });
  byte_set escaped = escaped_ ? 1 : 0;
  for (auto rest = backslashes; rest != 0; rest &= rest - 1)
    escaped |= (first_of(rest) & ~escaped) << 1;
  const auto quotes = bytes_where(block, [](char c) { return c == '"'; }) & ~escaped;
  const auto in_string = in_string_ ? ~between(quotes) : between(quotes);

  // A square bracket differs from its brace in one bit.
  const auto opening =
    bytes_where(block, [](char c) { return static_cast<char>(c | ' ') == '{'; }) & ~in_string;
  const auto closing =
    bytes_where(block, [](char c) { return static_cast<char>(c | ' ') == '}'; }) & ~in_string;
  for (auto rest = opening | closing; rest != 0; rest &= rest - 1) {
    depth_ = depth_ + ((first_of(rest) & opening) != 0 ? 2 : 0) - 1;
    if (depth_ == 0) {
      in_string_ = escaped_ = false;
      return std::countr_zero(rest) + 1;
    }
  }
  in_string_ = (in_string & last) != 0;
  escaped_ = (backslashes & ~escaped & last) != 0;
  return size;
}

} // namespace usher::model
