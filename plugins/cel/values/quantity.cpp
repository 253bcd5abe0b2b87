#include "usher/plugins/cel/values/quantity.hpp"

#include "usher/plugins/cel/errors.hpp"
#include "usher/plugins/cel/values/spelling.hpp"

#include <algorithm>
#include <limits>

namespace usher::cel {
namespace {

constexpr std::int64_t finest_scale = -9;

/// A suffix multiplies by 10^tens or by 2^bits.
struct multiplier {
  std::int64_t tens = 0;
  int bits = 0;
};

[[noreturn]] void refuse_shape() {
  throw evaluation_error{
    "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"};
}

void check_shape(std::string_view suffix) {
  take_any_of(suffix, "eEinumkKMGTP");
  if (!skip(suffix, "+"))
    skip(suffix, "-");
  if (suffix.find_first_not_of(decimal_digits) != suffix.npos)
    refuse_shape();
}

multiplier parse_suffix(std::string_view suffix) {
  constexpr std::string_view powers_of_1000 = "num kMGTPE", powers_of_1024 = "KMGTPE";
  check_shape(suffix);
  if (suffix.empty())
    return {};
  if (const auto at = powers_of_1000.find(suffix[0]); suffix.size() == 1 && at != suffix.npos)
    return {.tens = finest_scale + 3 * static_cast<int>(at)};
  if (const auto at = powers_of_1024.find(suffix[0]); suffix.substr(1) == "i" && at != suffix.npos)
    return {.bits = 10 + 10 * static_cast<int>(at)};
  if (const auto exponent = parse_int(suffix.substr(1)); exponent && (suffix[0] == 'e' || suffix[0] == 'E'))
    return {.tens = static_cast<std::int32_t>(*exponent)}; // It wraps round upstream too.
  throw evaluation_error{"unable to parse quantity's suffix"};
}

/// Upstream guesses from the number of digits whether an int64 will do.
bool is_compact(std::string_view whole, std::string_view fraction, multiplier suffix) {
  take_any_of(whole, "0");
  const auto digits = std::max<std::int64_t>(1, std::ssize(whole)) + std::ssize(fraction);
  if (suffix.bits != 0)
    return fraction.empty() && digits + suffix.bits * 3 / 10 <= 14;
  return digits <= 18 && suffix.tens - std::ssize(fraction) >= finest_scale;
}

/// Go multiplies or divides two entries of a table, which can be a bit off the nearest double.
double go_power_of_ten(std::int64_t exponent) {
  const auto exactly = [](std::int64_t power) { return decimal{"1", power}.to_double(); };
  const auto rest = exponent % 32;
  return exponent < 0 ? exactly(exponent - rest) / exactly(-rest) : exactly(exponent - rest) * exactly(rest);
}

} // namespace

quantity quantity::parse(std::string_view text) {
  if (text.empty())
    refuse_shape();
  const bool negative = !skip(text, "+") && skip(text, "-");
  const auto whole = take_any_of(text, decimal_digits);
  const auto fraction = skip(text, ".") ? take_any_of(text, decimal_digits) : "";
  const auto suffix = parse_suffix(text);

  quantity result{0};
  result.compact_ = is_compact(whole, fraction, suffix);
  if (!result.compact_ && whole.empty() && fraction.empty())
    throw evaluation_error{"unable to parse numeric part of quantity"};
  result.scale_ = suffix.tens - std::ssize(fraction);

  decimal size{std::string{whole}.append(fraction), result.scale_};
  for (int bit = 0; bit < suffix.bits; ++bit)
    size = size + size;
  if (!result.compact_ && size.sign() != 0) {
    size = size.rounded_up(finest_scale);
    result.scale_ = finest_scale;
  }
  if (const decimal largest{std::numeric_limits<std::int64_t>::max()}; suffix.bits != 0 && size > largest) {
    size = largest;
    result.scale_ = 0;
  }
  result.amount_ = negative ? -size : size;
  return result;
}

std::optional<std::int64_t> quantity::as_integer() const {
  return compact_ && scale_ >= 0 ? amount_.to_int() : std::nullopt;
}

double quantity::as_approximate_float() const {
  return amount_.shifted(-scale_).to_double() * go_power_of_ten(scale_);
}

quantity quantity::operator+(const quantity& other) const {
  const bool both_compact = compact_ && other.compact_;
  quantity sum{0};
  sum.computed_ = true;
  sum.amount_ = amount_ + other.amount_;
  if (both_compact && other.amount_.sign() == 0)
    sum.scale_ = scale_;
  else if (both_compact && amount_.sign() == 0)
    sum.scale_ = other.scale_;
  else
    sum.scale_ = std::min(scale_, other.scale_);
  const auto fits = [&](const decimal& part) { return part.shifted(-sum.scale_).to_int().has_value(); };
  sum.compact_ = both_compact && fits(amount_) && fits(other.amount_) && fits(sum.amount_);
  return sum;
}

quantity quantity::operator-() const {
  auto result = *this;
  result.amount_ = -amount_;
  return result;
}

} // namespace usher::cel
