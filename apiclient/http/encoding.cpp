#include "usher/apiclient/http/encoding.hpp"

#include "usher/model/base/input_error.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <charconv>

namespace usher::apiclient {
namespace {

/// Runs one of OpenSSL's base64 functions, and returns the length that it gives.
int convert(auto function, std::string_view from, std::string& into) {
  into.resize(from.size() / 3 * 4 + 5);
  return function(reinterpret_cast<unsigned char*>(into.data()),
                  reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
}

} // namespace

std::string encode_base64(std::string_view bytes) {
  std::string text;
  text.resize(convert(EVP_EncodeBlock, bytes, text));
  return text;
}

std::optional<std::string> decode_base64(std::string text) {
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  std::string bytes;
  const int length = convert(EVP_DecodeBlock, text, bytes);
  const auto padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  // OpenSSL reads `=` anywhere as a digit, and passes over some other characters at either end.
  if (length < padding || std::ranges::count(text, '=') != padding || length / 3 * 4 != std::ssize(text))
    return std::nullopt;
  bytes.resize(length - padding);
  return bytes;
}

std::optional<std::string> unescape(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (byte == '%') {
      const auto digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2)
        return std::nullopt;
      at += 2;
    }
    result += static_cast<char>(byte);
  }
  return result;
}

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
  return "Basic " + encode_base64(user + ':' + password);
}

} // namespace usher::apiclient
