#include "usher/model/json_parser.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <fmt/core.h>

#include <array>
#include <cstring>

namespace usher::model {
namespace json = boost::json;
namespace {

bool is_bracket(char c) {
  return c == '{' || c == '}' || c == '[' || c == ']';
}

/// Calls `visit(position)` for each bracket outside strings, while that returns true.
template <class Visitor>
void for_each_bracket(std::string_view text, std::size_t from, Visitor visit) {
  for (auto at = from; at < text.size(); ++at) {
    if (text[at] == '"') {
      while (++at < text.size() && text[at] != '"')
        at += text[at] == '\\' ? 1 : 0;
    } else if (is_bracket(text[at]) && !visit(at)) {
      return;
    }
  }
}

int step_of(char bracket) {
  return bracket == '{' || bracket == '[' ? 1 : -1;
}

/// The managedFields of an object are up to half of its bytes and most of its values.
std::string_view without_managed_fields(std::string_view text, std::string& storage) {
  constexpr std::string_view key = R"("managedFields":[)"; // Inside a string, its quotes would be escaped.
  const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), key.data(), key.size()));
  if (found == nullptr)
    return text;
  const auto start = found - text.data() + key.size();
  auto end = start;
  int depth = 1;
  for_each_bracket(text, start, [&](std::size_t at) {
    end = at;
    depth += step_of(text[at]);
    return depth > 0;
  });
  return depth > 0 ? text : storage.assign(text, 0, start).append(text, end);
}

std::string without_opaque_parts(std::string_view text) {
  std::string kept;
  std::size_t kept_to = 0;
  std::size_t depth = 0;
  std::size_t cut_from = 0; // The depth of the part that is being left out, if one is.
  for_each_bracket(text, 0, [&](std::size_t at) {
    if (step_of(text[at]) < 0) {
      if (cut_from != 0 && depth == cut_from) {
        cut_from = 0;
        kept_to = at + 1;
      }
      --depth;
      return true;
    }
    ++depth;
    if (cut_from == 0 && (depth > max_nesting || text.substr(0, at).ends_with(R"("fieldsV1":)"))) {
      cut_from = depth;
      kept.append(text, kept_to, at - kept_to).append("null");
    }
    return true;
  });
  return cut_from == 0 ? kept.append(text, kept_to) : kept;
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
  std::string storage;
  text = without_managed_fields(text, storage);
  try {
    return parse(text);
  } catch (const input_error&) {
    return parse(without_opaque_parts(text));
  }
}

} // namespace usher::model
