#pragma once

#include "usher/model/api_resource.hpp"

#include <algorithm>
#include <bitset>
#include <vector>

namespace usher::model {

/// Some kinds, built-in or custom. It is spelt as a bitset is, and a built-in kind's number will do for the
/// kind.
class resource_set {
public:
  resource_set() = default;
  resource_set(std::initializer_list<resource> kinds);

  /// Adds every kind, including all that plugins may declare.
  resource_set& set();
  resource_set& set(resource kind);
  resource_set& set(std::size_t number) { return set(static_cast<resource>(number)); }
  resource_set& operator|=(const resource_set& more);

  bool contains(resource kind) const {
    return is_built_in(kind) ? built_in_[static_cast<std::size_t>(kind)]
                             : has_all_custom_ || std::ranges::count(custom_, kind) > 0;
  }
  bool operator[](std::size_t number) const { return contains(static_cast<resource>(number)); }
  bool any() const { return built_in_.any() || !custom_.empty(); }
  bool none() const { return !any(); }

private:
  std::bitset<resource_count> built_in_;
  std::vector<resource> custom_;
  bool has_all_custom_ = false;
};

} // namespace usher::model
