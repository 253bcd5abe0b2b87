#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace usher::model {

/// The fields of one type of the API. This is the one schema: it says what a snapshot keeps, what looks
/// misspelt in a manifest, and how each field is written in protobuf. A list has the shape of its items.
struct shape {
  enum class type : std::uint8_t { text, integer, boolean, time, amount, json, message };
  enum class form : std::uint8_t { single, list, mapping };

  /// A field in protobuf.
  struct encoding {
    std::uint32_t number = 0; ///< 0 if usher neither reads nor writes it there.
    shape::type type = type::text;
    shape::form form = form::single;
    bool keeps_zero = false; ///< Otherwise JSON leaves out an empty text, a 0 or a false.
    const shape* message = nullptr;
  };

  struct member {
    std::string_view name; ///< Empty for a message whose fields JSON has directly in this one.
    bool is_read = true;
    const shape* inner = nullptr; ///< Null for a value that is taken as a whole.
    shape::encoding protobuf;
  };

  std::string_view name;
  bool is_all_read = false; ///< The type is there for scheduling, so any unknown field is a mistake.
  std::vector<member> members;
  std::vector<member> by_number; ///< With defaults in the gaps.

  const member* find(std::string_view field) const;
};

/// Each `read_kind` has one. `Amounts` and `Annotations` stand for mappings of those.
const shape& shape_named(std::string_view name);

} // namespace usher::model
