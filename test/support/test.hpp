#pragma once

#include "usher/model/base/input_error.hpp"

#include <boost/pfr/core.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

/// Tests and checks. CAF's test engine runs them, and only test.cpp includes it.
namespace usher::test {

using strings = std::vector<std::string>;

/// Names a table's row, or a seed, in the checks that fail while it lives.
class story {
public:
  explicit story(std::string_view text);
  story(const story&) = delete;
  story& operator=(const story&) = delete;
  ~story();
};

/// The text of the input_error that `action` throws.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const model::input_error& error) {
    return error.what();
  }
  return "accepted";
}

template <class T>
std::string show(const T& value) {
  std::string parts;
  const auto add = [&](const auto& part) { parts += (parts.empty() ? "" : ", ") + show(part); };
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return '"' + std::string{value} + '"';
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_enum_v<T>) {
    return std::to_string(static_cast<int>(value));
  } else if constexpr (requires { value.time_since_epoch(); }) {
    return show(value.time_since_epoch());
  } else if constexpr (requires { typename T::period; }) {
    return show(value.count());
  } else if constexpr (requires { *value; }) {
    return value ? show(*value) : "nothing";
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& item : value)
      add(item);
  } else if constexpr (requires { value.second; }) {
    add(value.first);
    add(value.second);
  } else if constexpr (std::is_aggregate_v<T>) {
    boost::pfr::for_each_field(value, add);
  }
  return '{' + parts + '}';
}

namespace detail {

struct source {
  const char* file;
  int line;
  const char* expression;
};

bool add_test(std::string_view file, const char* name, void (*body)()) noexcept;
bool record(const source& check, bool held, const std::string& finding = {});
bool check_contains(const source& check, std::string_view text, std::string_view part);

template <class T>
bool check_equal(const source& check, const T& got, const std::type_identity_t<T>& wanted) {
  return got == wanted ? record(check, true)
                       : record(check, false, "is " + show(got) + "\n     not " + show(wanted));
}

} // namespace detail
} // namespace usher::test

#define USHER_JOIN_TOKENS(a, b) a##b
#define USHER_JOIN(a, b) USHER_JOIN_TOKENS(a, b)

/// The suite is named after the file. Several files are compiled as one, so each has a namespace of its own.
#define TEST(...)                                                                                            \
  static void USHER_JOIN(test_, __LINE__)();                                                                 \
  static const bool USHER_JOIN(added_, __LINE__) =                                                           \
    ::usher::test::detail::add_test(__FILE__, #__VA_ARGS__, USHER_JOIN(test_, __LINE__));                    \
  void USHER_JOIN(test_, __LINE__)()

// A check that fails lets the test go on. Each one returns whether it held.
#define CHECK(...)                                                                                           \
  ::usher::test::detail::record({__FILE__, __LINE__, #__VA_ARGS__}, static_cast<bool>(__VA_ARGS__))
#define CHECK_EQUAL(...) ::usher::test::detail::check_equal({__FILE__, __LINE__, #__VA_ARGS__}, __VA_ARGS__)
#define CHECK_CONTAINS(...)                                                                                  \
  ::usher::test::detail::check_contains({__FILE__, __LINE__, #__VA_ARGS__}, __VA_ARGS__)
