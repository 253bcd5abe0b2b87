// `'%d of %s'.format([…])`, as version 2 of the strings extension has it: numbers are set for US English.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/map.hpp"
#include "usher/plugins/cel/values/spelling.hpp"
#include "usher/plugins/cel/values/text.hpp"
#include "usher/plugins/cel/values/time.hpp"
#include "usher/plugins/cel/values/utf8.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace usher::cel {
namespace {

constexpr std::size_t default_precision = 6;
constexpr std::uint64_t work_of_a_value = 64, work_of_decimals = 1000;

[[noreturn]] void refuse(std::string_view rule, const value& given) {
  throw evaluation_error{
    fmt::format("error during formatting: {}, was given {}", rule, name_of(given.type()))};
}

std::string nested(meter& account, const value& item);

std::string list_text(meter& account, const list& items) {
  std::string result;
  for (const auto& item : items)
    result.append(result.empty() ? "" : ", ").append(nested(account, item));
  return '[' + result + ']';
}

std::string map_text(meter& account, const map& table) {
  std::vector<std::pair<std::string, std::string>> entries;
  for (const auto& [key, content] : table.entries()) {
    if (!key.is<std::string>() && !key.is<bool>() && !key.is<std::int64_t>() && !key.is<std::uint64_t>())
      throw evaluation_error{fmt::format(
        "error during formatting: no formatting function for map key of type {}", name_of(key.type()))};
    entries.emplace_back(nested(account, key), nested(account, content));
  }
  std::ranges::sort(entries);
  std::string result;
  for (const auto& [key, content] : entries)
    result.append(result.empty() ? "" : ", ").append(key).append(":").append(content);
  return '{' + result + '}';
}

std::string as_string(meter& account, const value& item) {
  account.work(work_of_a_value + item.octets().size());
  auto text = item.is<list>()  ? list_text(account, item.as<list>())
              : item.is<map>() ? map_text(account, item.as<map>())
                               : text_of(item);
  if (!text)
    refuse("string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, "
           "durations, and timestamps",
           item);
  account.work(text->size());
  return std::move(*text);
}

/// Inside a list or a map, a value looks more like its literal.
std::string nested(meter& account, const value& item) {
  auto plain = as_string(account, item);
  account.work(item.is<double>() ? work_of_decimals : 8 * item.octets().size());
  switch (item.type()) {
  case kind::string:
    return quoted(plain);
  case kind::bytes:
    return 'b' + quoted(plain);
  case kind::duration:
    return "duration(" + quoted(plain) + ')';
  case kind::timestamp:
    return "timestamp(" + quoted(plain) + ')';
  case kind::real:
    return std::isfinite(item.as<double>()) ? fmt::format("{:.6f}", item.as<double>()) : quoted(plain);
  default:
    return plain;
  }
}

/// `verb` is one of fmt's, which agree with Go's.
std::string as_integer(const value& item, char verb, std::string_view rule) {
  const auto layout = fmt::format("{{:{}}}", verb);
  if (item.is<std::int64_t>())
    return fmt::format(fmt::runtime(layout), item.as<std::int64_t>());
  if (item.is<std::uint64_t>())
    return fmt::format(fmt::runtime(layout), item.as<std::uint64_t>());
  refuse(rule, item);
}

std::string as_hex(meter& account, const value& item, char verb) {
  if (!item.is<std::string>() && !item.is<bytes>())
    return as_integer(item, verb, "only integers, byte buffers, and strings can be formatted as hex");
  account.work(item.octets().size(), 2);
  const std::string_view digits = verb == 'x' ? "0123456789abcdef" : "0123456789ABCDEF";
  std::string result;
  for (const unsigned char byte : item.octets())
    result.append({digits[byte / 16], digits[byte % 16]});
  return result;
}

double double_of(const value& item, std::string_view rule) {
  if (item.is<double>() || item.is_untyped_zero())
    return static_cast<double>(item.number());
  if (const auto text = item.octets();
      item.is<std::string>() && (text == "NaN" || text == "Infinity" || text == "-Infinity"))
    return *parse_double(text);
  refuse(rule, item);
}

std::string non_finite(double number) {
  return std::isnan(number) ? "NaN" : number > 0 ? "∞" : "-∞";
}

std::string as_fixed(double number, std::size_t precision) {
  constexpr std::size_t most_decimals = 255; // Upstream's count wraps round after this.
  if (!std::isfinite(number))
    return non_finite(number);
  auto digits = fmt::format("{:.{}f}", std::abs(number), std::min(precision, most_decimals));
  for (auto at = std::min(digits.size(), digits.find('.')); at > 3; at -= 3)
    digits.insert(at - 3, 1, ',');
  return number < 0 ? '-' + digits : digits;
}

/// `1.500000×10⁰³`
std::string as_scientific(double number) {
  constexpr std::array superscripts{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  if (!std::isfinite(number))
    return non_finite(number);
  const auto plain = fmt::format("{:.6e}", std::abs(number));
  const auto mark = plain.find('e');
  auto result =
    fmt::format("{}{}×10{}", number < 0 ? "-" : "", plain.substr(0, mark), plain[mark + 1] == '-' ? "⁻" : "");
  for (const char digit : plain.substr(mark + 2))
    result += superscripts.at(digit - '0');
  return result;
}

std::string padded(std::string text, std::size_t width) {
  return text.insert(0, width - std::min(width, utf8::length(text)), ' ');
}

/// Removes what follows a `%`, and applies it.
std::string take_clause(meter& account, std::string_view& layout, const value& item) {
  const auto precision =
    skip(layout, ".") ? parse_uint(take_any_of(layout, decimal_digits)) : default_precision;
  if (!precision || layout.empty())
    throw evaluation_error{"could not parse formatting clause: error while parsing precision"};
  const auto clause = utf8::take(layout);
  account.work(work_of_a_value);
  switch (const char verb = clause.front()) {
  case 's':
    return as_string(account, item);
  case 'd':
    return as_integer(item, verb, "decimal clause can only be used on integers");
  case 'o':
    return as_integer(item, verb, "octal clause can only be used on integers");
  case 'x':
  case 'X':
    return as_hex(account, item, verb);
  case 'b':
    if (item.is<bool>())
      return item.as<bool>() ? "1" : "0";
    return as_integer(item, verb, "only integers and bools can be formatted as binary");
  case 'f':
    account.work(work_of_decimals);
    return as_fixed(double_of(item, "fixed-point clause can only be used on doubles"), *precision);
  case 'e': // cel-go 0.26 passes the precision as a width.
    account.work(*precision);
    return padded(as_scientific(double_of(item, "scientific clause can only be used on doubles")),
                  *precision);
  default:
    throw evaluation_error{
      fmt::format("could not parse formatting clause: unrecognized formatting clause \"{}\"", clause)};
  }
}

std::string format(meter& account, const std::string& whole, const list& items) {
  std::string result;
  std::size_t used = 0;
  for (std::string_view layout = whole; !layout.empty();) {
    if (skip(layout, "%%"))
      result += '%';
    else if (!skip(layout, "%"))
      result += utf8::take(layout);
    else if (used == items.size())
      throw evaluation_error{fmt::format("index {} out of range", used)};
    else if (layout.empty())
      throw evaluation_error{"unexpected end of string"};
    else
      result += take_clause(account, layout, items[used++]);
  }
  return result;
}

} // namespace

overloads library::formatting() {
  return {method("format", format, prices::scan)};
}

} // namespace usher::cel
