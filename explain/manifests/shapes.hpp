#pragma once

#include <string_view>
#include <vector>

namespace usher::model {

/// The fields of one type of the API. A list has the shape of its items.
struct shape {
  struct member {
    std::string_view name;
    bool is_read = true;
    const shape* inner = nullptr; ///< Null for a value that is taken as a whole.
  };

  std::string_view name;
  bool is_all_read = false; ///< The type is there for scheduling, so any unknown field is a mistake.
  std::vector<member> members;

  const member* find(std::string_view field) const;
};

/// Each `read_kind` has one. `Amounts` and `Annotations` stand for mappings of those.
const shape& shape_named(std::string_view name);

} // namespace usher::model
