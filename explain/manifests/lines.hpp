#pragma once

#include <string_view>

/// Passes over a text that are quick enough for every byte of a large file.
namespace usher::model {

std::size_t count_line_ends(std::string_view text);

/// Other than line feeds.
bool has_control_characters(std::string_view text);

} // namespace usher::model
