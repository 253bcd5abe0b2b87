#include "usher/explain/manifests/lines.hpp"

#include <boost/locale/utf.hpp>

#include <algorithm>
#include <cstdint>

namespace usher::model {

namespace {

/// Counts in bytes, a run at a time, as many of those fit in a vector.
template <class Test>
std::size_t count_bytes(std::string_view text, Test holds) {
  std::size_t total = 0;
  while (!text.empty()) {
    const auto run = text.substr(0, 240);
    std::uint8_t found = 0;
    for (const char c : run)
      found += holds(static_cast<std::uint8_t>(c)) ? 1 : 0;
    total += found;
    text.remove_prefix(run.size());
  }
  return total;
}

bool is_ordinary_ascii(std::uint8_t byte) {
  return (byte >= ' ' && byte <= '~') || byte == '\n';
}

bool is_ordinary(boost::locale::utf::code_point point) {
  if (point < 0xA0)
    return is_ordinary_ascii(static_cast<std::uint8_t>(point));
  return boost::locale::utf::is_valid_codepoint(point) && point != 0x2028 && point != 0x2029 &&
         point != 0xFEFF && point != 0xFFFE && point != 0xFFFF;
}

} // namespace

std::size_t count_line_ends(std::string_view text) {
  return count_bytes(text, [](std::uint8_t byte) { return byte == '\n'; });
}

bool has_only_ordinary_characters(std::string_view text) {
  if (count_bytes(text, [](std::uint8_t byte) { return is_ordinary_ascii(byte); }) == text.size())
    return true;
  for (auto at = text.begin(); at != text.end();)
    if (!is_ordinary(boost::locale::utf::utf_traits<char>::decode(at, text.end())))
      return false;
  return true;
}

} // namespace usher::model
