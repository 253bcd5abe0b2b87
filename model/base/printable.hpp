#pragma once

#include <string>
#include <string_view>

namespace usher::model {

/// Replaces control characters, those that reorder or hide text, and bytes that are not UTF-8 with escapes.
/// So text from outside stays on its line, and cannot steer a terminal.
std::string printable(std::string_view text);

} // namespace usher::model
