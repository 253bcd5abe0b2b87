#include "usher/actors/https/http_message.hpp"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/url/parse.hpp>

#include <algorithm>

namespace usher::actors {
namespace {

std::vector<std::string> values_of(const http_request::pairs& all, std::string_view name) {
  std::vector<std::string> values;
  for (const auto& [key, value] : all)
    if (key == name)
      values.push_back(value);
  return values;
}

} // namespace

bool http_request::set_target(std::string_view target) {
  const auto parts = boost::urls::parse_origin_form(target);
  if (!parts)
    return false;
  path = parts->encoded_path();
  for (auto each : parts->params())
    query.emplace_back(std::move(each.key), std::move(each.value));
  return true;
}

std::vector<std::string> http_request::parameter(std::string_view name) const {
  return values_of(query, name);
}

std::string http_request::last_parameter(std::string_view name) const {
  const auto values = parameter(name);
  return values.empty() ? "" : values.back();
}

std::vector<std::string> http_request::header(std::string_view name) const {
  return values_of(headers, lower_case(name));
}

http_response http_response::of_json(const boost::json::value& body) {
  return {200, boost::json::serialize(body) + '\n', "application/json"};
}

http_response http_response::of_html(std::string body) {
  return {200, std::move(body), "text/html; charset=utf-8"};
}

http_response http_response::refusal(int status, std::string_view reason, std::string_view message) {
  const boost::json::object body{
    {"kind", "Status"},    {"apiVersion", "v1"}, {"metadata", boost::json::object{}},
    {"status", "Failure"}, {"message", message}, {"reason", reason},
    {"code", status}};
  return {status, boost::json::serialize(body) + '\n', "application/json"};
}

std::string percent_decoded(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string{text};
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

} // namespace usher::actors
