#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace usher::cel {

/// An exact decimal number of any size. Only a sum can have more digits than its operands.
class decimal {
public:
  decimal() = default;
  explicit decimal(std::int64_t number);
  /// digits × 10^exponent
  decimal(std::string digits, std::int64_t exponent);

  int sign() const { return digits_.empty() ? 0 : negative_ ? -1 : 1; }
  std::size_t digit_count() const { return digits_.size(); }

  /// Times 10^places.
  decimal shifted(std::int64_t places) const;
  /// Rounded away from zero to a multiple of 10^exponent.
  decimal rounded_up(std::int64_t exponent) const;

  /// Nothing if it has a fraction or is out of range.
  std::optional<std::int64_t> to_int() const;
  double to_double() const;

  /// About how many digits `left + right` takes, which for 1e999999999 + 1 is too many to try.
  friend std::size_t width_of_sum(const decimal& left, const decimal& right);
  friend decimal operator+(const decimal& left, const decimal& right);
  decimal operator-() const;

  bool operator==(const decimal&) const = default;
  std::strong_ordering operator<=>(const decimal& other) const;

private:
  /// The power of ten that is just above it.
  std::int64_t magnitude() const { return exponent_ + std::ssize(digits_); }
  int digit_at(std::int64_t power) const;
  std::strong_ordering compare_size(const decimal& other) const;

  bool negative_ = false;
  std::string digits_; ///< With no zero at either end, so that a number has one form. Empty for zero.
  std::int64_t exponent_ = 0;
};

} // namespace usher::cel
