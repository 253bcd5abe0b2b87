#include "usher/model/json_parser.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <fmt/core.h>

#include <array>

namespace usher::model {
namespace json = boost::json;

struct json_parser::workspace {
  std::array<unsigned char, 128 << 10> buffer;
  json::monotonic_resource memory{buffer.data(), buffer.size()};
  // Text that is not valid UTF-8 is no reason to lose sight of an object.
  json::parser parser{{}, {.max_depth = max_nesting, .allow_invalid_utf8 = true}};
  std::optional<json::value> document;
};

json_parser::json_parser() : workspace_(std::make_unique_for_overwrite<workspace>()) {}
json_parser::~json_parser() = default;

field json_parser::parse(std::string_view text) {
  auto& [buffer, memory, parser, document] = *workspace_;
  document.reset();
  parser.reset();
  memory.release();
  parser.reset(&memory);
  json::error_code error;
  const auto read = parser.write(text.data(), text.size(), error);
  if (error == json::error::too_deep)
    throw input_error{fmt::format("nested deeper than the limit of {} levels", max_nesting)};
  if (error)
    throw input_error{fmt::format("not valid JSON: {} at {}", error.message(),
                                  read < text.size() ? quoted(text.substr(read, 40)) : "the end")};
  return field{document.emplace(parser.release())};
}

} // namespace usher::model
