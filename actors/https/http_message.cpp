#include "usher/actors/https/http_message.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <algorithm>
#include <charconv>

namespace usher::actors {
namespace {

std::vector<std::string> values_of(const http_request::pairs& all, std::string_view name) {
  std::vector<std::string> values;
  for (const auto& [key, value] : all)
    if (key == name)
      values.push_back(value);
  return values;
}

/// Removes the text up to the separator, and the separator too, and returns the former.
std::string_view take_until(std::string_view& text, char separator) {
  const auto part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

} // namespace

bool http_request::set_target(std::string_view target) {
  if (!target.starts_with('/') || !std::ranges::all_of(target, [](char c) { return c > ' ' && c < 0x7F; }))
    return false;
  path = take_until(target, '?');
  while (!target.empty()) {
    auto pair = take_until(target, '&');
    const auto name = take_until(pair, '=');
    query.emplace_back(percent_decoded(name), percent_decoded(pair));
  }
  return true;
}

std::vector<std::string> http_request::parameter(std::string_view name) const {
  return values_of(query, name);
}

std::vector<std::string> http_request::header(std::string_view name) const {
  return values_of(headers, lower_case(name));
}

http_response http_response::refusal(int status, std::string_view reason, std::string_view message) {
  const boost::json::object body{
    {"kind", "Status"},    {"apiVersion", "v1"}, {"metadata", boost::json::object{}},
    {"status", "Failure"}, {"message", message}, {"reason", reason},
    {"code", status}};
  return {status, boost::json::serialize(body) + '\n', "application/json"};
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (; !text.empty(); text.remove_prefix(1)) {
    unsigned char byte = 0;
    const bool is_escape = text.front() == '%' && text.size() >= 3 &&
                           std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    result += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? 2 : 0);
  }
  return result;
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

} // namespace usher::actors
