// + - * / % on numbers, durations and timestamps. Integers never wrap round.

#include "usher/plugins/cel/library/library.hpp"
#include "usher/plugins/cel/values/time.hpp"

namespace usher::cel {
namespace {

template <class Integer>
[[noreturn]] void overflow() {
  throw evaluation_error{std::is_signed_v<Integer> ? "integer overflow" : "unsigned integer overflow"};
}

template <class Integer>
Integer narrowed(__int128_t exact) {
  if (exact != static_cast<Integer>(exact))
    overflow<Integer>();
  return static_cast<Integer>(exact);
}

template <class Integer>
Integer add(Integer left, Integer right) {
  return narrowed<Integer>(__int128_t{left} + right);
}

template <class Integer>
Integer subtract(Integer left, Integer right) {
  return narrowed<Integer>(__int128_t{left} - right);
}

template <class Integer>
Integer multiply(Integer left, Integer right) {
  Integer product = 0;
  if (__builtin_mul_overflow(left, right, &product))
    overflow<Integer>();
  return product;
}

template <class Integer>
Integer divide(Integer left, Integer right) {
  if (right == 0)
    throw evaluation_error{"division by zero"};
  return narrowed<Integer>(__int128_t{left} / right);
}

/// Overflows where the quotient does.
template <class Integer>
Integer modulo(Integer left, Integer right) {
  if (right == 0)
    throw evaluation_error{"modulus by zero"};
  return left - divide(left, right) * right;
}

std::int64_t negate(std::int64_t number) {
  return subtract<std::int64_t>(0, number);
}

timestamp later(const timestamp& when, std::int64_t nanos) {
  return timestamp::at(when.nanos + nanos, when.minutes_east);
}

} // namespace

overloads library::arithmetic() {
  return {
    function("+", add<std::int64_t>),
    function("-", subtract<std::int64_t>),
    function("*", multiply<std::int64_t>),
    function("/", divide<std::int64_t>),
    function("%", modulo<std::int64_t>),
    function("-", negate),

    function("+", add<std::uint64_t>),
    function("-", subtract<std::uint64_t>),
    function("*", multiply<std::uint64_t>),
    function("/", divide<std::uint64_t>),
    function("%", modulo<std::uint64_t>),

    function("+", [](double left, double right) { return left + right; }),
    function("-", [](double left, double right) { return left - right; }),
    function("*", [](double left, double right) { return left * right; }),
    function("/", [](double left, double right) { return left / right; }),
    function("-", [](double number) { return -number; }),

    function("+", [](duration left, duration right) { return duration{add(left.nanos, right.nanos)}; }),
    function("-", [](duration left, duration right) { return duration{subtract(left.nanos, right.nanos)}; }),
    function("-", [](duration span) { return duration{negate(span.nanos)}; }),

    function("+", [](const timestamp& when, duration span) { return later(when, span.nanos); }),
    function("+", [](duration span, const timestamp& when) { return later(when, span.nanos); }),
    function("-", [](const timestamp& when, duration span) { return later(when, negate(span.nanos)); }),
    function("-",
             [](const timestamp& end, const timestamp& start) {
               return duration{narrowed<std::int64_t>(end.nanos - start.nanos)};
             }),
  };
}

} // namespace usher::cel
