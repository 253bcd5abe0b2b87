// Kubernetes' quantity library.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/quantity.hpp"

namespace usher::cel {
namespace {

using std::int64_t;

/// A binary suffix doubles the digits up to 60 times.
quantity parse(meter& account, const std::string& text) {
  account.work(text.size(), text.ends_with('i') ? 64 : 1);
  return quantity::parse(text);
}

bool is_quantity(meter& account, const std::string& text) {
  return !account.error_of([&] { parse(account, text); });
}

int64_t compare_to(meter& account, const quantity& left, const quantity& right) {
  account.work(left.amount().digit_count());
  const auto ordering = left.amount() <=> right.amount();
  return std::is_lt(ordering) ? -1 : std::is_gt(ordering) ? 1 : 0;
}

template <int64_t wanted>
bool compares_as(meter& account, const quantity& left, const quantity& right) {
  return compare_to(account, left, right) == wanted;
}

template <int sign>
quantity add(meter& account, const quantity& left, const quantity& right) {
  account.work(width_of_sum(left.amount(), right.amount()), 8);
  return left + (sign < 0 ? -right : right);
}

template <int sign>
quantity add_units(meter& account, const quantity& left, int64_t units) {
  return add<sign>(account, left, quantity{units});
}

int64_t quantity_as_integer(const quantity& amount) {
  if (const auto number = amount.as_integer())
    return *number;
  throw evaluation_error{"cannot convert value to integer"};
}

double as_approximate_float(meter& account, const quantity& number) {
  account.work(number.amount().digit_count(), 8);
  return number.as_approximate_float();
}

} // namespace

overloads library::quantities() {
  return {
    function("quantity", parse, prices::scan),
    function("isQuantity", is_quantity, prices::scan),
    // Kubernetes documents a method, but 1.34 declares a function.
    function("sign", [](const quantity& number) { return int64_t{number.amount().sign()}; }),
    method("isInteger", [](const quantity& number) { return number.as_integer().has_value(); }),
    method("asInteger", quantity_as_integer),
    method("asApproximateFloat", as_approximate_float),
    method("add", add<1>),
    method("add", add_units<1>),
    method("sub", add<-1>),
    method("sub", add_units<-1>),
    method("compareTo", compare_to),
    method("isLessThan", compares_as<-1>),
    method("isGreaterThan", compares_as<1>),
  };
}

} // namespace usher::cel
