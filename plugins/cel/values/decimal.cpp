#include "usher/plugins/cel/values/decimal.hpp"

#include "usher/plugins/cel/values/spelling.hpp"

#include <algorithm>

namespace usher::cel {

decimal::decimal(std::int64_t number) : decimal(std::to_string(number).substr(number < 0 ? 1 : 0), 0) {
  negative_ = number < 0;
}

decimal::decimal(std::string digits, std::int64_t exponent) : digits_(std::move(digits)) {
  digits_.erase(0, digits_.find_first_not_of('0'));
  if (digits_.empty())
    return;
  const auto significant = digits_.find_last_not_of('0') + 1;
  exponent_ = exponent + static_cast<std::int64_t>(digits_.size() - significant);
  digits_.resize(significant);
}

decimal decimal::shifted(std::int64_t places) const {
  auto result = *this;
  result.exponent_ += sign() == 0 ? 0 : places;
  return result;
}

decimal decimal::rounded_up(std::int64_t exponent) const {
  if (sign() == 0 || exponent_ >= exponent)
    return *this;
  const decimal kept{digits_.substr(0, std::max<std::int64_t>(0, magnitude() - exponent)), exponent};
  const auto size = kept + decimal{"1", exponent};
  return negative_ ? -size : size;
}

std::optional<std::int64_t> decimal::to_int() const {
  if (exponent_ < 0 || magnitude() > 19)
    return std::nullopt;
  return parse_int((negative_ ? "-0" : "0") + digits_ + std::string(exponent_, '0'));
}

double decimal::to_double() const {
  return sign() * std::strtod(('0' + digits_ + 'e' + std::to_string(exponent_)).c_str(), nullptr);
}

std::size_t width_of_sum(const decimal& left, const decimal& right) {
  if (left.sign() == 0 || right.sign() == 0)
    return left.digit_count() + right.digit_count();
  return std::max(left.magnitude(), right.magnitude()) - std::min(left.exponent_, right.exponent_) + 1;
}

decimal operator+(const decimal& left, const decimal& right) {
  if (left.sign() == 0 || right.sign() == 0)
    return left.sign() == 0 ? right : left;
  if (std::is_lt(left.compare_size(right)))
    return right + left;

  const int direction = left.sign() * right.sign();
  const auto lowest = std::min(left.exponent_, right.exponent_);
  std::string digits(width_of_sum(left, right), '0');
  int carry = 0;
  auto power = lowest;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, ++power) {
    const int column = left.digit_at(power) + direction * right.digit_at(power) + carry;
    carry = column < 0 ? -1 : column / 10;
    *digit = static_cast<char>('0' + column - 10 * carry);
  }
  const decimal size{std::move(digits), lowest};
  return left.negative_ ? -size : size;
}

decimal decimal::operator-() const {
  auto result = *this;
  result.negative_ = sign() > 0;
  return result;
}

std::strong_ordering decimal::operator<=>(const decimal& other) const {
  if (sign() != other.sign())
    return sign() <=> other.sign();
  return negative_ ? other.compare_size(*this) : compare_size(other);
}

int decimal::digit_at(std::int64_t power) const {
  return power >= exponent_ && power < magnitude() ? digits_[magnitude() - 1 - power] - '0' : 0;
}

std::strong_ordering decimal::compare_size(const decimal& other) const {
  return magnitude() == other.magnitude() ? digits_ <=> other.digits_ : magnitude() <=> other.magnitude();
}

} // namespace usher::cel
