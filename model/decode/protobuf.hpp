#pragma once

#include "usher/model/api_resource.hpp"
#include "usher/model/decode/shapes.hpp"
#include "usher/model/formats/field.hpp"

#include <memory>

/// Kubernetes' protobuf, to and from what its JSON would be. So each kind has one decoder, whichever way it
/// arrives. Only the fields to which the schema gives a number are converted.
namespace usher::model {

/// Null for a kind that is read as JSON: a custom one, or one whose API has yet to settle its numbers.
const shape* protobuf_shape_of(resource kind);

/// Parses one message after another in the same memory.
class protobuf_parser {
public:
  protobuf_parser();
  ~protobuf_parser();

  /// The result is valid until the next call. Throws an input_error.
  field parse(std::string_view message, const shape& type);

private:
  struct workspace;
  std::unique_ptr<workspace> workspace_;
};

std::string to_protobuf(const field& object, const shape& type);

} // namespace usher::model
