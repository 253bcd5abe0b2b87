// The functions on optionals. `or`, `orValue`, `optMap` and `optFlatMap` are lazy, and so are the
// evaluator's.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/text.hpp"
#include "usher/plugins/cel/values/time.hpp"

namespace usher::cel {
namespace {

bool is_zero(const value& item) {
  if (item.is_number())
    return item.number() == 0;
  switch (item.type()) {
  case kind::null:
    return true;
  case kind::boolean:
    return !item.as<bool>();
  case kind::duration:
    return item.as<duration>().nanos == 0;
  case kind::timestamp:
    return item.as<timestamp>().nanos == __int128_t{first_second} * nanos_in_a_second;
  default:
    return item.size() == 0;
  }
}

value value_in(const optional& maybe) {
  if (!maybe.content)
    throw evaluation_error{"optional.none() dereference"};
  return *maybe.content;
}

list unwrap(meter& account, const list& items) {
  account.work(items.size(), sizeof(value));
  list result;
  for (const auto& item : items) {
    if (!item.is<optional>())
      throw evaluation_error{"value " + describe(item) + " is not optional"};
    if (const auto& content = item.as<optional>().content)
      result.push_back(*content);
  }
  return result;
}

} // namespace

overloads library::optionals() {
  return {
    function("optional.none", [] { return optional{}; }),
    function("optional.of", [](const value& item) { return optional{item}; }),
    function("optional.ofNonZeroValue",
             [](const value& item) { return is_zero(item) ? optional{} : optional{item}; }),
    method("hasValue", [](const optional& maybe) { return maybe.content.has_value(); }),
    method("value", value_in),
    method("first", [](const list& items) { return items.empty() ? optional{} : optional{items.front()}; }),
    method("last", [](const list& items) { return items.empty() ? optional{} : optional{items.back()}; }),
    function("optional.unwrap", unwrap),
    method("unwrapOpt", unwrap),
  };
}

} // namespace usher::cel
