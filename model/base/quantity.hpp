#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace usher::model {

using int128 = __int128_t;

/// An exact decimal amount, such as `1.5Gi` or `250m`, to nine places. Magnitudes saturate at 2^63 - 1.
class quantity {
public:
  constexpr quantity() = default;

  /// Reads every spelling that the API server accepts. Digits beyond the ninth place round away from zero.
  static std::optional<quantity> parse(std::string_view text);
  static constexpr quantity of_units(std::int64_t units) { return quantity{int128{units} * 1'000'000'000}; }
  static constexpr quantity of_milli(std::int64_t milli) { return quantity{int128{milli} * 1'000'000}; }

  /// Both round away from zero and saturate.
  std::int64_t units() const;
  std::int64_t milli() const;

  quantity& operator+=(quantity other);
  auto operator<=>(const quantity&) const = default;

private:
  constexpr explicit quantity(int128 nanos) : nanos_(nanos) {}

  int128 nanos_ = 0;
};

} // namespace usher::model
