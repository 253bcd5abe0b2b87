#pragma once

#include <string_view>

/// Passes over a text that are quick enough for every byte of a large file.
namespace usher::model {

std::size_t count_line_ends(std::string_view text);

/// Whether the text is UTF-8, and holds only line feeds and characters that YAML takes as they stand. That
/// leaves out tabs, other control characters, Unicode's line breaks and the byte order mark.
bool has_only_ordinary_characters(std::string_view text);

} // namespace usher::model
