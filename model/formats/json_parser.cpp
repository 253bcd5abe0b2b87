#include "usher/model/formats/json_parser.hpp"

#include "usher/model/formats/bracket_matcher.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <fmt/core.h>

#include <array>
#include <cstring>

namespace usher::model {
namespace json = boost::json;
namespace {

/// Where the object or array ends whose opening bracket is just before `from`, or npos.
std::size_t closing_bracket(std::string_view text, std::size_t from) {
  bracket_matcher matcher;
  matcher.open();
  const auto size = matcher.feed(text.substr(from));
  return matcher.is_open() ? text.npos : from + size - 1;
}

/// The managedFields of an object are up to half of its bytes and most of its values.
std::string_view without_managed_fields(std::string_view text, std::string& storage) {
  constexpr std::string_view key = R"("managedFields":[)"; // Inside a string, its quotes would be escaped.
  const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), key.data(), key.size()));
  if (found == nullptr)
    return text;
  const auto start = found - text.data() + key.size();
  const auto end = closing_bracket(text, start);
  return end == text.npos ? text : storage.assign(text, 0, start).append(text, end);
}

std::string without_opaque_parts(std::string_view text) {
  std::string kept;
  std::size_t kept_to = 0;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '}' || text[at] == ']') {
      --depth;
    } else if (text[at] != '{' && text[at] != '[') {
      continue;
    } else if (depth < max_nesting && !text.substr(0, at).ends_with(R"("fieldsV1":)")) {
      ++depth;
    } else {
      kept.append(text, kept_to, at - kept_to).append("null");
      if (at = closing_bracket(text, at + 1); at == text.npos)
        return kept;
      kept_to = at + 1;
    }
  }
  return kept.append(text, kept_to);
}

} // namespace

struct json_parser::workspace {
  std::array<unsigned char, 128 << 10> buffer;
  /// One for each document: `release` would keep the size of the next block, which doubles with each.
  std::optional<json::monotonic_resource> memory;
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
  parser.reset(&memory.emplace(buffer.data(), buffer.size()));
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
  return parse_whole(without_managed_fields(text, storage));
}

field json_parser::parse_whole(std::string_view text) {
  try {
    return parse(text);
  } catch (const input_error&) {
    return parse(without_opaque_parts(text));
  }
}

} // namespace usher::model
