#include "usher/test/support/surroundings/api_request.hpp"

namespace usher::test {
namespace {

std::string unescaped(std::string_view text) {
  std::string result{take_until(text, "%")};
  while (!text.empty()) {
    const auto part = take_until(text, "%");
    result += static_cast<char>(std::stoi(std::string{part.substr(0, 2)}, nullptr, 16));
    result += part.substr(2);
  }
  return result;
}

} // namespace

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const auto first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + separator.size()));
  return first;
}

api_request::api_request(std::string_view bytes)
  : method(take_until(bytes, " ")), target(take_until(bytes, " ")) {
  take_until(bytes, "\r\n\r\n");
  body = bytes;

  std::string_view rest = target;
  auto path = take_until(rest, "?").substr(1);
  while (!rest.empty()) {
    auto pair = take_until(rest, "&");
    const auto key = take_until(pair, "=");
    query[std::string{key}] = unescaped(pair);
  }

  const auto next_segment = [&] { return unescaped(take_until(path, "/")); };
  if (next_segment() == "apis" && !path.empty())
    api_version = next_segment() + '/';
  api_version += next_segment();
  plural = next_segment();
  if (plural == "namespaces" && !path.empty()) {
    namespace_name = next_segment();
    plural = next_segment();
  }
  name = next_segment();
  subresource = next_segment();
}

std::string api_request::parameter(const std::string& key) const {
  const auto found = query.find(key);
  return found == query.end() ? "" : found->second;
}

} // namespace usher::test
