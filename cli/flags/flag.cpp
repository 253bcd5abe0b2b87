#include "usher/cli/flags/flag.hpp"

#include "usher/model/formats/field.hpp"
#include "usher/model/labels.hpp"

#include <fmt/core.h>

#include <cmath>
#include <memory>

namespace usher::cli {

void refuse(const std::string& text, std::string_view wanted) {
  throw model::input_error{fmt::format("found {}; use {}", model::quoted(text), wanted)};
}

int to_integer(const std::string& text, int lowest, int highest) {
  const auto number = model::parse_integer(text);
  if (!number || *number < lowest || *number > highest)
    refuse(text, fmt::format("a whole number from {} to {}", lowest, highest));
  return static_cast<int>(*number);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const auto part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    if (const auto first = part.find_first_not_of(' '); first != part.npos)
      parts.emplace_back(part.substr(first, part.find_last_not_of(' ') + 1 - first));
  }
  return parts;
}

void read(const std::string& text, std::string& into) {
  into = text;
}

void read(const std::string& text, std::int32_t& into) {
  into = to_integer(text, 0, INT32_MAX);
}

void read(const std::string& text, bool& into) {
  const auto value = model::parse_boolean(text);
  if (!value)
    refuse(text, "true or false");
  into = *value;
}

void read(const std::string& text, double& into) {
  char* end = nullptr;
  into = std::strtod(text.c_str(), &end);
  if (text.empty() || end != text.c_str() + text.size() || !std::isfinite(into))
    refuse(text, "a number");
}

void read(const std::string& text, model::duration& into) {
  const auto value = model::parse_duration(text);
  if (!value || std::chrono::abs(*value) > std::chrono::years{10})
    refuse(text, "a duration such as 15s or 1m30s");
  into = *value;
}

flag::handler into(std::vector<std::string>& target) {
  return [&target, was_given = std::make_shared<bool>()](const std::string& text) {
    if (!std::exchange(*was_given, true))
      target.clear();
    for (auto& part : split(text))
      target.push_back(std::move(part));
  };
}

} // namespace usher::cli
