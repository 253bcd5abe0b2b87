#include "usher/model/labels.hpp"

#include <algorithm>
#include <charconv>

namespace usher::model {
namespace {

bool is_lower_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

bool is_alphanumeric(char c) {
  return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z');
}

/// Made of `is_letter` characters, with `marks` allowed between them.
bool is_word(std::string_view text, bool (*is_letter)(char), std::string_view marks) {
  return !text.empty() && is_letter(text.front()) && is_letter(text.back()) &&
         std::ranges::all_of(text, [&](char c) { return is_letter(c) || marks.find(c) != marks.npos; });
}

bool is_subdomain(std::string_view text) {
  if (text.size() > 253)
    return false;
  for (auto dot = text.find('.'); dot != text.npos; dot = text.find('.')) {
    if (!is_word(text.substr(0, dot), is_lower_or_digit, "-"))
      return false;
    text.remove_prefix(dot + 1);
  }
  return is_word(text, is_lower_or_digit, "-");
}

} // namespace

const std::string* find_label(const label_set& labels, std::string_view key) {
  constexpr std::ptrdiff_t few = 8; // Among these the lengths tell most keys apart, which is quicker.
  auto first = labels.begin(), last = labels.end();
  while (last - first > few) {
    const auto middle = first + (last - first) / 2;
    (key < middle->key ? last : first) = middle;
  }
  const auto found = std::ranges::find(first, last, key, &label::key);
  return found == last ? nullptr : &found->value;
}

bool has_labels(const label_set& labels, const label_set& wanted) {
  return std::ranges::all_of(wanted, [&](const label& pair) {
    const auto* value = find_label(labels, pair.key);
    return value != nullptr && *value == pair.value;
  });
}

bool is_qualified_name(std::string_view text) {
  if (const auto slash = text.find('/'); slash != text.npos) {
    if (!is_subdomain(text.substr(0, slash)))
      return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && is_label_value(text);
}

bool is_label_value(std::string_view text) {
  return text.empty() || (text.size() <= 63 && is_word(text, is_alphanumeric, "-_."));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional{value} : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  for (const auto* spelling : {"true", "True", "TRUE", "t", "T", "1"})
    if (text == spelling)
      return true;
  for (const auto* spelling : {"false", "False", "FALSE", "f", "F", "0"})
    if (text == spelling)
      return false;
  return std::nullopt;
}

} // namespace usher::model
