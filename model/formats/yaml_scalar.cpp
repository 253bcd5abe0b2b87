#include "usher/model/formats/yaml_scalar.hpp"

#include "usher/model/formats/base64.hpp"
#include "usher/model/formats/field.hpp"

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace usher::model {
namespace json = boost::json;
namespace {

constexpr std::string_view standard_tags = "tag:yaml.org,2002:";
constexpr double infinity = std::numeric_limits<double>::infinity();

/// The spellings are literals, so that the compiler knows their lengths.
bool is_any_of(std::string_view text, const auto&... spellings) {
  return ((text == std::string_view{spellings, sizeof spellings - 1}) || ...);
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

std::optional<json::value> word_in(std::string_view text) {
  if (is_any_of(text, "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"))
    return true;
  if (is_any_of(text, "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"))
    return false;
  if (is_any_of(text, "", "~", "null", "Null", "NULL"))
    return json::value{};
  return std::nullopt;
}

/// Removes it from the text. Returns 0 if there is none.
char take_sign(std::string_view& text) {
  if (!text.starts_with('+') && !text.starts_with('-'))
    return 0;
  return std::exchange(text, text.substr(1)).front();
}

/// Removes `0x`, `0o` or `0b` from the text. A leading zero means octal too.
int take_base(std::string_view& text) {
  if (text.size() < 2 || text.front() != '0')
    return 10;
  const auto which = std::string_view{"xXoObB"}.find(text[1]);
  if (which == text.npos)
    return 8;
  text.remove_prefix(2);
  return std::array{16, 8, 2}.at(which / 2);
}

std::optional<json::value> integer_in(std::string_view text) {
  const bool may_be_signed_later = text.starts_with("0b"); // go-yaml's `resolve` reads 0b-1 as -1.
  char sign = take_sign(text);
  const int base = take_base(text);
  if (may_be_signed_later)
    sign = take_sign(text);
  std::uint64_t size = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), size, base);
      error != std::errc{} || end != text.end())
    return std::nullopt;
  if (size <= std::uint64_t{INT64_MAX} + (sign == '-' ? 1 : 0))
    return static_cast<std::int64_t>(sign == '-' ? -size : size);
  return sign == 0 ? std::optional<json::value>{size} : std::nullopt;
}

std::optional<json::value> float_in(std::string_view text) {
  const double sign = take_sign(text) == '-' ? -1 : 1;
  if (text.empty() || (!is_digit(text.front()) && text.front() != '.'))
    return std::nullopt;
  double size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  const bool is_nearly_zero = error == std::errc::result_out_of_range && text.find('-') != text.npos;
  if (end != text.end() || (error != std::errc{} && !is_nearly_zero))
    return std::nullopt;
  return sign * size;
}

bool has_underscores_only_between_digits(std::string_view text) {
  for (auto at = text.find('_', 1); at != text.npos; at = text.find('_', at + 1))
    if (at + 1 == text.size() || !is_digit(text[at - 1]) || !is_digit(text[at + 1]))
      return false;
  return true;
}

std::optional<json::value> number_in(std::string_view text) {
  if (is_any_of(text, ".nan", ".NaN", ".NAN"))
    return std::numeric_limits<double>::quiet_NaN();
  auto size = text;
  if (const char sign = take_sign(size); is_any_of(size, ".inf", ".Inf", ".INF"))
    return sign == '-' ? -infinity : infinity;
  std::string digits;
  if (text.find('_') != text.npos) {
    if (text.front() == '.' && !has_underscores_only_between_digits(text))
      return std::nullopt;
    std::erase(digits = text, '_');
    text = digits;
  }
  auto integer = integer_in(text);
  return integer ? integer : float_in(text);
}

json::value bytes_of(const std::string& base64) {
  const auto bytes = decode_base64(base64);
  if (!bytes)
    throw input_error{"!!binary needs base64; encode it, or remove the tag"};
  return json::string{*bytes};
}

} // namespace

std::optional<json::value> typed_scalar(std::string_view text) {
  if (text.empty() || text.front() >= 'A')
    return text.size() <= 5 ? word_in(text) : std::nullopt;
  const char first = text.front();
  return is_digit(first) || first == '+' || first == '-' || first == '.' ? number_in(text) : std::nullopt;
}

json::value resolve_scalar(std::string_view tag, const std::string& text) {
  const auto type = tag.starts_with(standard_tags) ? tag.substr(standard_tags.size()) : "";
  if (type == "binary")
    return bytes_of(text);
  if (tag != "?" && !is_any_of(type, "null", "bool", "int", "float"))
    return json::string{text};
  auto typed = typed_scalar(text);
  auto value = typed ? std::move(*typed) : json::string{text};
  if (type == "float" && value.is_int64())
    return static_cast<double>(value.get_int64());
  const std::string_view found = value.is_null()     ? "null"
                                 : value.is_bool()   ? "bool"
                                 : value.is_double() ? "float"
                                 : value.is_number() ? "int"
                                                     : "str";
  if (tag != "?" && type != found)
    throw input_error{fmt::format("{} is no !!{}; remove the tag", quoted(text), type)};
  return value;
}

std::optional<json::value> as_json_value(json::value scalar) {
  if (!scalar.is_double())
    return scalar;
  const double number = scalar.get_double();
  if (!std::isfinite(number))
    return std::nullopt;
  if (std::abs(number) < 0x1p63 && std::trunc(number) == number)
    return static_cast<std::int64_t>(number);
  return scalar;
}

std::optional<std::string> as_json_key(const json::value& scalar) {
  if (scalar.is_string())
    return std::string{scalar.get_string()};
  if (scalar.is_bool() || scalar.is_int64())
    return json::serialize(scalar);
  if (!scalar.is_double())
    return std::nullopt;
  const auto number = static_cast<float>(scalar.get_double()); // As in convertToJSONableObject.
  if (!std::isfinite(number))
    return std::isnan(number) ? ".nan" : number < 0 ? "-.inf" : ".inf";
  std::array<char, 32> text{};
  return std::string(text.data(),
                     std::to_chars(text.begin(), text.end(), number, std::chars_format::general).ptr);
}

} // namespace usher::model
