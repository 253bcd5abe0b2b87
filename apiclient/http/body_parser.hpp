#pragma once

#include "usher/model/decode/protobuf.hpp"
#include "usher/model/formats/json_parser.hpp"
#include "usher/model/formats/protobuf_envelope.hpp"

namespace usher::apiclient {

/// Reads one object as an API server has sent it, in protobuf or in JSON.
class body_parser {
public:
  /// The result is valid until the next call. Throws an input_error.
  model::field parse(std::string_view body, std::string_view kind) {
    if (body.starts_with(model::protobuf_magic))
      return protobuf_.parse(model::protobuf_envelope::open(body).message, model::shape_named(kind));
    return json_.parse_leniently(body);
  }

private:
  model::json_parser json_;
  model::protobuf_parser protobuf_;
};

} // namespace usher::apiclient
