#include "usher/model/json_parser.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <fmt/core.h>

#include <array>

namespace usher::model {
namespace json = boost::json;
namespace {

std::string without_opaque_parts(std::string_view text) {
  std::string kept;
  std::size_t depth = 0;
  std::size_t cut_from = 0; // The depth of the part that is being left out, if one is.
  bool in_string = false;
  bool escaped = false;
  for (const char c : text) {
    const bool opens = !in_string && (c == '{' || c == '[');
    const bool closes = !in_string && (c == '}' || c == ']');
    in_string ^= c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
    depth += opens ? 1 : 0;
    if (opens && cut_from == 0 && (depth > max_nesting || kept.ends_with(R"("fieldsV1":)"))) {
      cut_from = depth;
      kept += "null";
    }
    if (cut_from == 0)
      kept += c;
    if (closes && depth-- == cut_from)
      cut_from = 0;
  }
  return kept;
}

} // namespace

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

field json_parser::parse_leniently(std::string_view text) {
  try {
    return parse(text);
  } catch (const input_error&) {
    return parse(without_opaque_parts(text));
  }
}

} // namespace usher::model
