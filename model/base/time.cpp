#include "usher/model/base/time.hpp"

#include "usher/model/base/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>

namespace usher::model {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::pair<std::string_view, duration>, 7> units{
  {{"ns", 1ns}, {"us", 1us}, {"µs", 1us}, {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}}};

std::string date_and_time(timestamp when) {
  const auto seconds = std::chrono::system_clock::to_time_t(when);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &utc)};
}

} // namespace

std::optional<duration> parse_duration(std::string_view text) {
  constexpr std::string_view numeric = "0123456789.";
  constexpr std::int64_t longest = 9'000'000'000'000'000'000;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+'))
    text.remove_prefix(1);
  if (text == "0")
    return duration{};

  int128 total = 0;
  do {
    const auto number = text.substr(0, text.find_first_not_of(numeric));
    text.remove_prefix(number.size());
    const auto name = text.substr(0, text.find_first_of(numeric));
    text.remove_prefix(name.size());
    const auto billionths = quantity::parse(std::string{number} + "e9");
    const auto* unit = std::ranges::find(units, name, [](const auto& each) { return each.first; });
    if (!billionths || unit == units.end() || billionths->units() == INT64_MAX)
      return std::nullopt;
    total += int128{billionths->units()} * unit->second.count() / 1'000'000'000;
  } while (!text.empty());
  if (total > longest)
    return std::nullopt;
  return duration{static_cast<std::int64_t>(negative ? -total : total)};
}

std::string format_duration(duration span) {
  const auto in = [](duration part, duration unit) { // With no exponent, which Go would refuse.
    auto text = fmt::format("{}.{:09}", part / unit, part % unit * (1s / unit) / 1ns);
    text.resize(text.find_last_not_of('0') + 1);
    return text.substr(0, text.find_last_not_of('.') + 1);
  };
  if (span < 0s)
    return '-' + format_duration(-span);
  if (span > 0s && span < 1s)
    return fmt::format("{}ms", in(span, 1ms));
  return (span >= 1h ? fmt::format("{}h", span / 1h) : "") +
         (span >= 1min ? fmt::format("{}m", span % 1h / 1min) : "") + fmt::format("{}s", in(span % 1min, 1s));
}

std::optional<std::int64_t> parse_time(std::string_view text) {
  const std::string terminated{text};
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest != nullptr && *rest == '.')
    rest += 1 + std::strspn(rest + 1, "0123456789");
  rest = rest == nullptr ? nullptr : strptime(rest, "%z", &parts);
  // strptime passes over blanks, and stops at a null.
  if (rest != terminated.c_str() + text.size() || std::ranges::any_of(text, [](char c) { return c <= ' '; }))
    return std::nullopt;
  const auto offset = parts.tm_gmtoff;
  return timegm(&parts) - offset;
}

std::string format_time(timestamp when) {
  return date_and_time(when) + 'Z';
}

std::string format_micro_time(timestamp when) {
  return fmt::format("{}.{:06}Z", date_and_time(when), when.time_since_epoch() % 1s / 1us);
}

duration back_off(duration first, duration longest, unsigned failures) {
  for (; failures > 1 && first < longest; --failures)
    first = first > longest / 2 ? longest : first * 2;
  return std::min(first, longest);
}

} // namespace usher::model
