#include "usher/model/base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace usher::model {

namespace {

[[gnu::noinline]] std::uint64_t hash_long(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

} // namespace

/// Most names are short. Compiled apart, their path needs no stack frame.
[[gnu::flatten]] std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
  return bytes.size() <= 16 ? XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed) : hash_long(bytes, seed);
}

} // namespace usher::model
