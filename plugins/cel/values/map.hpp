#pragma once

#include "usher/plugins/cel/meter.hpp"
#include "usher/plugins/cel/values/value.hpp"

#include <map>

namespace usher::cel {

/// A CEL map. Equal numbers are one key whatever their types. Entries come in the order of their keys.
class map {
  struct key_order {
    bool operator()(const value& left, const value& right) const;
  };
  using table = std::map<value, value, key_order>;

public:
  /// Replaces what the key had. Throws an evaluation_error if the key is of a type that has no order.
  void set(meter& account, const value& key, value content);
  void erase(meter& account, const value& key);

  /// Null if the key is absent.
  const value* find(meter& account, const value& key) const;
  const table& entries() const { return entries_; }

  /// What indexing gives for an absent key, instead of an error. `in` and `size` do not see it.
  std::optional<value> fallback;

private:
  table entries_;
};

} // namespace usher::cel
