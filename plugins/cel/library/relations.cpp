// ! == != < <= > >= and `in`.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/comparison.hpp"
#include "usher/plugins/cel/values/map.hpp"

namespace usher::cel {
namespace {

bool equals(meter& account, const value& left, const value& right) {
  const auto found = compare(account, left, right);
  if (found == likeness::incomparable)
    no_such_overload();
  return found == likeness::same;
}

bool differs(meter& account, const value& left, const value& right) {
  return compare(account, left, right) != likeness::same;
}

template <bool (*holds)(std::partial_ordering)>
bool ordered(const value& left, const value& right) {
  const auto found = order(left, right);
  if (found != std::partial_ordering::unordered)
    return holds(found);
  if (left.is_number() && right.is_number())
    throw evaluation_error{"NaN values cannot be ordered"};
  no_such_overload();
}

} // namespace

overloads library::relations() {
  return {
    function("!", [](bool truth) { return !truth; }),
    function("==", equals, prices::comparison),
    function("!=", differs, prices::comparison),
    function("<", ordered<std::is_lt>, prices::comparison),
    function("<=", ordered<std::is_lteq>, prices::comparison),
    function(">", ordered<std::is_gt>, prices::comparison),
    function(">=", ordered<std::is_gteq>, prices::comparison),
    // Upstream makes a set of a constant list, and then asks nothing for its length.
    function("in", [](meter& account, const value& item,
                      const list& items) { return contains(account, items, item); }),
    function("in", [](meter& account, const value& key,
                      const map& table) { return table.find(account, key) != nullptr; }),
  };
}

} // namespace usher::cel
