#pragma once

#include <array>
#include <bit>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace usher::model {

/// A bit for each flag, which is 0 or 255. Compilers vectorise a loop that writes such flags, but none that
/// writes bits.
inline std::uint64_t bits_of(const std::array<std::uint8_t, 64>& flags) {
  std::uint64_t bits = 0;
#ifdef __SSE2__
  for (unsigned first = 0; first < 64; first += 16) {
    const auto sixteen = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&flags[first]));
    bits |= static_cast<std::uint64_t>(_mm_movemask_epi8(sixteen)) << first;
  }
#else
  // The product has the lowest bit of each of the eight bytes in its top byte.
  for (const auto eight : std::bit_cast<std::array<std::uint64_t, 8>>(flags))
    bits = bits >> 8 | ((eight & 0x0101'0101'0101'0101) * 0x0102'0408'1020'4080 & 0xFFULL << 56);
#endif
  return bits;
}

} // namespace usher::model
