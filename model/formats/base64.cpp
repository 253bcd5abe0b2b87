#include "usher/model/formats/base64.hpp"

#include <openssl/evp.h>

#include <algorithm>

namespace usher::model {
namespace {

/// Runs one of OpenSSL's base64 functions, and returns the length that it gives.
int convert_base64(auto function, std::string_view from, std::string& into) {
  into.resize(from.size() / 3 * 4 + 5);
  return function(reinterpret_cast<unsigned char*>(into.data()),
                  reinterpret_cast<const unsigned char*>(from.data()), static_cast<int>(from.size()));
}

} // namespace

std::string encode_base64(std::string_view bytes) {
  std::string text;
  text.resize(convert_base64(EVP_EncodeBlock, bytes, text));
  return text;
}

std::optional<std::string> decode_base64(std::string text) {
  std::erase_if(text, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
  std::string bytes;
  const int length = convert_base64(EVP_DecodeBlock, text, bytes);
  const auto padding = text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0;
  // OpenSSL reads `=` anywhere as a digit, and passes over some other characters at either end.
  if (length < padding || std::ranges::count(text, '=') != padding || length / 3 * 4 != std::ssize(text))
    return std::nullopt;
  bytes.resize(length - padding);
  return bytes;
}

} // namespace usher::model
