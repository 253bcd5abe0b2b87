#include "usher/model/formats/field.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace usher::model {
namespace json = boost::json;
namespace {

void append_key(std::string& path, std::string_view key) {
  path += path.empty() ? "" : ".";
  path += key;
}

/// Decoding is mostly this. Nearly all objects are small, and few of their keys have the right length, so
/// comparing lengths here costs less than a call into Boost.JSON's library.
const json::value* member_of(const json::object& mapping, std::string_view key) {
  constexpr std::size_t small = 18; // Beyond this, Boost.JSON has a hash table.
  if (mapping.size() > small)
    return mapping.if_contains(key);
  for (const auto& member : mapping)
    if (const std::string_view name = member.key(); name == key)
      return &member.value();
  return nullptr;
}

/// Extends `path` from `from` down to `target`, if that is below it.
bool find_path(const json::value& from, const json::value* target, std::string& path) {
  if (&from == target)
    return true;
  const auto length = path.size();
  if (const auto* object = from.if_object()) {
    for (const auto& member : *object) {
      append_key(path, member.key());
      if (find_path(member.value(), target, path))
        return true;
      path.resize(length);
    }
  } else if (const auto* array = from.if_array()) {
    for (std::size_t i = 0; i < array->size(); ++i) {
      path += fmt::format("[{}]", i);
      if (find_path((*array)[i], target, path))
        return true;
      path.resize(length);
    }
  }
  return false;
}

std::string describe(const json::value& value) {
  if (value.is_double())
    return fmt::format("{:.15g}", value.get_double());
  if (value.is_string())
    return quoted(value.get_string());
  return value.is_object() ? "a mapping" : value.is_array() ? "a list" : json::serialize(value);
}

/// Levenshtein's distance, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    auto diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const auto replaced = diagonal + ((letter | ' ') == (b[j - 1] | ' ') ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

} // namespace

std::string quoted(std::string_view text) {
  constexpr std::size_t longest = 120;
  return json::serialize(json::string_view{text.substr(0, longest)}) + (text.size() > longest ? "..." : "");
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> known,
                       std::string fallback) {
  std::size_t closest = 3;
  for (const auto candidate : known) {
    if (const auto distance = edit_distance(typed.substr(0, 100), candidate); distance < closest) {
      closest = distance;
      fallback = fmt::format("did you mean \"{}\"?", candidate);
    }
  }
  return fallback;
}

const json::value* field::json() const {
  return missing_.empty() && !value_->is_null() ? value_ : nullptr;
}

field field::child(const json::value& value) const {
  field result = *this;
  result.value_ = &value;
  return result;
}

field field::secret() const {
  field result = *this;
  result.secret_ = true;
  return result;
}

field field::operator[](std::string_view key) const {
  if (*this) {
    if (!value_->is_object())
      fail_type("a mapping");
    if (const auto* member = member_of(value_->get_object(), key))
      return child(*member);
  }
  field absent = *this;
  if (missing_.empty())
    absent.missing_ = key;
  return absent;
}

field field::in_any_case(std::string_view key) const {
  const auto same = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  auto found = (*this)[key];
  for (const auto& [spelling, member] : members())
    if (member && std::ranges::equal(spelling, key, same))
      found = member;
  return found;
}

std::string_view field::text(std::string_view fallback) const {
  if (!*this)
    return fallback;
  if (!value_->is_string())
    fail_type(value_->is_structured() ? "a string" : "a string, in quotes");
  return value_->get_string();
}

std::string field::required_string() const {
  if (text().empty())
    fail("is missing; give it a value");
  return string();
}

std::vector<std::string> field::strings() const {
  std::vector<std::string> result;
  for (const auto& item : items())
    result.push_back(item.string());
  return result;
}

bool field::boolean(bool fallback) const {
  if (*this && !value_->is_bool())
    fail_type("true or false");
  return *this ? value_->get_bool() : fallback;
}

double field::number(double fallback) const {
  if (*this && !value_->is_number())
    fail_type("a number");
  return *this ? value_->to_number<double>() : fallback;
}

std::int64_t field::integer(std::int64_t fallback) const {
  if (!*this)
    return fallback;
  json::error_code error;
  const auto result = value_->to_number<std::int64_t>(error);
  if (error)
    fail_type("a whole number");
  return result;
}

std::int32_t field::integer_in(std::int32_t lowest, std::int32_t highest, std::int32_t fallback) const {
  const auto result = integer(fallback);
  if (result < lowest || result > highest)
    fail(fmt::format("{} is out of range; use {} to {}", result, lowest, highest));
  return static_cast<std::int32_t>(result);
}

quantity field::amount() const {
  if (!*this)
    return {};
  const auto parsed = value_->is_string() ? quantity::parse(text()) : quantity::parse(describe(*value_));
  if (!parsed)
    fail_type("a quantity such as 500m, 2 or 1.5Gi");
  if (*parsed < quantity{})
    fail_type("a quantity of 0 or more");
  return *parsed;
}

std::int64_t field::unix_time() const {
  const auto seconds = parse_time(text());
  if (!seconds)
    fail(quoted(text()) + " is not a time; write one like 2026-01-02T03:04:05Z");
  return *seconds;
}

duration field::time_span(duration fallback) const {
  if (!*this)
    return fallback;
  const auto parsed = value_->is_string() ? parse_duration(text()) : std::nullopt;
  if (!parsed)
    fail_type("a duration such as 15s or 1m30s");
  return *parsed;
}

std::size_t field::one_of(std::initializer_list<std::string_view> choices) const {
  const auto* found = std::ranges::find(choices, text());
  if (found == choices.end())
    fail(fmt::format("{}; use one of {}", *this ? quoted(text()) + " is not supported" : "is missing",
                     fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

std::vector<field> field::items() const {
  std::vector<field> result;
  if (!*this)
    return result;
  if (!value_->is_array())
    fail_type("a list");
  result.reserve(value_->get_array().size());
  for (const auto& item : value_->get_array())
    result.push_back(child(item));
  return result;
}

std::vector<std::pair<std::string_view, field>> field::members() const {
  std::vector<std::pair<std::string_view, field>> result;
  if (!*this)
    return result;
  if (!value_->is_object())
    fail_type("a mapping");
  result.reserve(value_->get_object().size());
  for (const auto& member : value_->get_object())
    result.emplace_back(member.key(), child(member.value()));
  return result;
}

void field::allow_only(std::span<const std::string_view> keys) const {
  for (const auto& [key, member] : members())
    if (std::ranges::find(keys, key) == keys.end())
      member.fail("unknown field; " +
                  suggestion(key, keys, fmt::format("remove it, or use one of {}", fmt::join(keys, ", "))));
}

std::string field::path() const {
  std::string result{prefix_};
  find_path(*root_, value_, result);
  if (!missing_.empty())
    append_key(result, missing_);
  return result;
}

void field::fail(std::string_view problem) const {
  const auto place = path();
  throw input_error{fmt::format("{}{}{}", place, place.empty() ? "" : ": ", problem)};
}

void field::fail_type(std::string_view wanted) const {
  fail(fmt::format("found {}; use {}", secret_ ? "something else" : describe(*value_), wanted));
}

} // namespace usher::model
