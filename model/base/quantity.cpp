#include "usher/model/base/quantity.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>

namespace usher::model {
namespace {

constexpr std::int64_t max_units = std::numeric_limits<std::int64_t>::max();
constexpr int128 max_nanos = int128{max_units} * 1'000'000'000;

/// A suffix multiplies by 10^decimal * 2^binary.
struct scale {
  std::int64_t decimal = 0;
  int binary = 0;
};

std::optional<scale> parse_suffix(std::string_view suffix) {
  constexpr std::string_view decimal = "num kMGTPE";
  constexpr std::string_view binary = "KMGTPE";
  if (suffix.empty())
    return scale{};
  if (const auto at = decimal.find(suffix); suffix.size() == 1 && suffix != " " && at != suffix.npos)
    return scale{.decimal = 3 * (static_cast<int>(at) - 3)};
  if (const auto at = binary.find(suffix[0]); suffix.substr(1) == "i" && at != suffix.npos)
    return scale{.binary = 10 * (static_cast<int>(at) + 1)};
  if (suffix[0] != 'e' && suffix[0] != 'E')
    return std::nullopt;
  suffix.remove_prefix(suffix.substr(1).starts_with('+') && !suffix.substr(2).starts_with('-') ? 2 : 1);
  std::int64_t exponent = 0;
  const auto [end, error] = std::from_chars(suffix.begin(), suffix.end(), exponent);
  if (error != std::errc{} || end != suffix.end())
    return std::nullopt;
  return scale{.decimal = std::clamp<std::int64_t>(exponent, -(1LL << 40), 1LL << 40)};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits{text.begin(),
                                std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; })};
  text.remove_prefix(digits.size());
  return digits;
}

/// Multiplies a decimal numeral of any length by 2^bits, for bits up to 60.
void shift_left(std::string& digits, int bits) {
  std::uint64_t carry = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += static_cast<std::uint64_t>(*digit - '0') << bits;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  digits.insert(0, std::to_string(carry));
}

/// digits * 10^exponent, rounded up.
int128 evaluate(std::string_view digits, std::int64_t exponent) {
  const auto length = std::ssize(digits);
  const auto whole = static_cast<std::size_t>(std::clamp<std::int64_t>(length + exponent, 0, length));
  int128 value = 0;
  for (const char digit : digits.substr(0, whole))
    value = std::min(max_nanos, value * 10 + (digit - '0'));
  for (; exponent > 0 && value != 0 && value < max_nanos; --exponent)
    value *= 10;
  const bool inexact = digits.find_first_not_of('0', whole) != digits.npos;
  return std::min(max_nanos, value + (inexact ? 1 : 0));
}

/// Most quantities are like 2, 500m or 128Mi, which neither round nor overflow.
std::optional<int128> parse_usual(std::string_view digits, std::string_view suffix) {
  const std::int64_t nanos = suffix.empty()   ? 1'000'000'000
                             : suffix == "m"  ? 1'000'000
                             : suffix == "Ki" ? 1'000'000'000LL << 10
                             : suffix == "Mi" ? 1'000'000'000LL << 20
                             : suffix == "Gi" ? 1'000'000'000LL << 30
                                              : 0;
  std::uint32_t number = 0;
  if (nanos == 0 || std::from_chars(digits.begin(), digits.end(), number).ec != std::errc{})
    return std::nullopt;
  return int128{number} * nanos;
}

std::int64_t divide_away_from_zero(int128 nanos, std::int64_t divisor) {
  const int128 rounded = (nanos + (nanos < 0 ? 1 - divisor : divisor - 1)) / divisor;
  return static_cast<std::int64_t>(std::clamp<int128>(rounded, -max_units, max_units));
}

} // namespace

std::optional<quantity> quantity::parse(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+'))
    text.remove_prefix(1);

  const auto whole = take_digits(text);
  if (const auto usual = parse_usual(whole, text); usual && !negative)
    return quantity{*usual};

  std::string digits{whole};
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
    digits += fraction;
  }
  const auto suffix = parse_suffix(text);
  if (digits.empty() || !suffix)
    return std::nullopt;

  if (suffix->binary != 0)
    shift_left(digits, suffix->binary);
  const int128 nanos = evaluate(digits, 9 + suffix->decimal - std::ssize(fraction));
  return quantity{negative ? -nanos : nanos};
}

std::int64_t quantity::units() const {
  return divide_away_from_zero(nanos_, 1'000'000'000);
}

std::int64_t quantity::milli() const {
  return divide_away_from_zero(nanos_, 1'000'000);
}

quantity& quantity::operator+=(quantity other) {
  nanos_ = std::clamp(nanos_ + other.nanos_, -max_nanos, max_nanos);
  return *this;
}

} // namespace usher::model
