#pragma once

#include "usher/plugins/cel/values/decimal.hpp"

#include <string_view>

namespace usher::cel {

/// A Kubernetes quantity. Unlike model::quantity it never saturates, and it knows how upstream would store
/// it.
///
/// Upstream has a compact form, an int64 times a power of ten, and a general one. Which it takes depends on
/// the spelling, and shows: `quantity('1000m')` and `quantity('1.5Gi')` are no integers.
class quantity {
public:
  explicit quantity(std::int64_t units) : amount_(units) {}
  /// Throws an evaluation_error if the text is no quantity.
  static quantity parse(std::string_view text);

  const decimal& amount() const { return amount_; }
  std::optional<std::int64_t> as_integer() const;
  double as_approximate_float() const;

  quantity operator+(const quantity& other) const;
  quantity operator-() const;
  /// Whether it is the result of a sum.
  bool is_computed() const { return computed_; }

private:
  decimal amount_;
  std::int64_t scale_ = 0; ///< Upstream stores amount / 10^scale, as an integer.
  bool compact_ = true;
  bool computed_ = false;
};

} // namespace usher::cel
