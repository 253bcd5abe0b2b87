#include "usher/apiclient/http/encoding.hpp"

#include "usher/model/base/input_error.hpp"
#include "usher/model/formats/base64.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace usher::apiclient {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blanks)));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (auto& c : result)
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c;
  return result;
}

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7F; });
}

std::string clean_token(std::string_view text) {
  if (!is_visible_ascii(trim(text)))
    throw model::input_error{"the token has a space, a line break or another character that no token has"};
  return std::string{trim(text)};
}

std::string header(std::string_view name, std::string_view value) {
  if (std::ranges::any_of(value, [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7F; }))
    throw model::input_error{"has a line break or another control character; remove it"};
  return fmt::format("{}: {}\r\n", name, value);
}

std::string basic_authorization(const std::string& user, const std::string& password) {
  return "Basic " + model::encode_base64(user + ':' + password);
}

} // namespace usher::apiclient
