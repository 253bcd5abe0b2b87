#include "usher/model/base/printable.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

namespace usher::model {

std::string printable(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string result;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto* start = at;
    const auto point = utf::utf_traits<char>::decode(at, text.end());
    const auto is_in = [point](utf::code_point first, utf::code_point last) {
      return point >= first && point <= last;
    };
    if (point == utf::illegal || point == utf::incomplete || point < ' ' || point == 0x7F) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*start));
      at = start + 1;
    } else if (is_in(0x80, 0x9F) || is_in(0x200E, 0x200F) || is_in(0x2028, 0x202E) || is_in(0x2066, 0x2069)) {
      result += fmt::format("\\u{:04x}", point);
    } else {
      result.append(start, at);
    }
  }
  return result;
}

} // namespace usher::model
