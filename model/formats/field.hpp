#pragma once

#include "usher/model/base/input_error.hpp"
#include "usher/model/base/quantity.hpp"
#include "usher/model/base/time.hpp"

#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

namespace boost::json {
class value;
} // namespace boost::json

namespace usher::model {

/// A place in a JSON document, which it borrows. The place may be absent; a null counts as absent.
///
/// Reading an absent field gives the fallback. Reading one of the wrong type throws an input_error with its
/// path, which is worked out only then.
class field {
public:
  /// `prefix` is the path of `root`, if that is a part of some larger document.
  explicit field(const boost::json::value& root, std::string_view prefix = {})
    : root_(&root), value_(&root), prefix_(prefix) {}

  explicit operator bool() const { return json() != nullptr; }
  /// Null if absent.
  const boost::json::value* json() const;
  /// The same place, but an error about a type there or below does not show the value.
  field secret() const;

  /// `key` has to outlive the result.
  field operator[](std::string_view key) const;
  /// The same, where a key matches in upper or lower case, as Go decodes JSON.
  field in_any_case(std::string_view key) const;

  std::string_view text(std::string_view fallback = {}) const;
  std::string string(std::string_view fallback = {}) const { return std::string{text(fallback)}; }
  /// Fails if the text is absent or empty.
  std::string required_string() const;
  std::vector<std::string> strings() const;
  bool boolean(bool fallback = false) const;
  double number(double fallback = 0) const;
  std::int64_t integer(std::int64_t fallback = 0) const;
  std::int32_t integer_in(std::int32_t lowest, std::int32_t highest, std::int32_t fallback = 0) const;
  /// A quantity that is not negative.
  quantity amount() const;
  duration time_span(duration fallback = {}) const;
  /// Seconds since 1970.
  std::int64_t unix_time() const;
  /// The position of the text among `choices`.
  std::size_t one_of(std::initializer_list<std::string_view> choices) const;

  std::vector<field> items() const;
  std::vector<std::pair<std::string_view, field>> members() const;

  /// Fails on any other member, and suggests the one that was probably meant.
  void allow_only(std::span<const std::string_view> keys) const;
  void allow_only(std::initializer_list<std::string_view> keys) const {
    allow_only(std::span{keys.begin(), keys.size()});
  }

  std::string path() const;
  [[noreturn]] void fail(std::string_view problem) const;

private:
  field child(const boost::json::value& value) const;
  [[noreturn]] void fail_type(std::string_view wanted) const;

  const boost::json::value* root_;
  const boost::json::value* value_; ///< The nearest ancestor that is present, if `missing_` is set.
  std::string_view missing_;
  std::string_view prefix_;
  bool secret_ = false;
};

/// Text for a message: in double quotes, escaped, and cut if long.
std::string quoted(std::string_view text);

/// `did you mean "…"?` if one of `known` is close to `typed`, and otherwise `fallback`.
std::string suggestion(std::string_view typed, std::span<const std::string_view> known, std::string fallback);

} // namespace usher::model
