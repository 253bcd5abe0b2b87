#include "usher/plugins/cel/values/text.hpp"

#include "usher/plugins/cel/errors.hpp"
#include "usher/plugins/cel/values/spelling.hpp"
#include "usher/plugins/cel/values/time.hpp"
#include "usher/plugins/cel/values/utf8.hpp"

namespace usher::cel {

std::optional<std::string> text_of(const value& item) {
  switch (item.type()) {
  case kind::null:
    return "null";
  case kind::boolean:
    return item.as<bool>() ? "true" : "false";
  case kind::integer:
    return std::to_string(item.as<std::int64_t>());
  case kind::unsigned_integer:
    return std::to_string(item.as<std::uint64_t>());
  case kind::real:
    return format_double(item.as<double>());
  case kind::string:
    return item.as<std::string>();
  case kind::bytes:
    if (utf8::valid_prefix(item.octets()) != item.octets().size())
      throw evaluation_error{"invalid UTF-8 in bytes, cannot convert to string"};
    return item.as<bytes>().octets;
  case kind::duration:
    return item.as<duration>().text();
  case kind::timestamp:
    return item.as<timestamp>().text();
  case kind::type:
    return std::string{name_of(item.as<kind>())};
  default:
    return std::nullopt;
  }
}

std::string describe(const value& item) {
  return item.is<bytes>() ? 'b' + quoted(item.octets())
                          : text_of(item).value_or(std::string{name_of(item.type())});
}

} // namespace usher::cel
