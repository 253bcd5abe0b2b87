#pragma once

#include "usher/model/formats/field.hpp"

#include <memory>

namespace usher::model {

inline constexpr std::size_t max_nesting = 200;

/// Parses one document after another in the same memory.
class json_parser {
public:
  json_parser();
  ~json_parser();

  /// The result is valid until the next call. Throws an input_error.
  field parse(std::string_view text);

  /// For what an API server sends, whose first `managedFields` are left unread. It stores some parts of an
  /// object as its clients wrote them, so if the text does not parse, it is tried again with null for each
  /// `fieldsV1` and for whatever is too deep.
  field parse_leniently(std::string_view text);
  /// The same with its `managedFields`.
  field parse_whole(std::string_view text);

private:
  struct workspace;
  std::unique_ptr<workspace> workspace_;
};

} // namespace usher::model
