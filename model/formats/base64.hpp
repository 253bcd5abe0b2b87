#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace usher::model {

std::string encode_base64(std::string_view bytes);
/// Skips spaces and line breaks. Nothing if the text is not base64.
std::optional<std::string> decode_base64(std::string text);

} // namespace usher::model
