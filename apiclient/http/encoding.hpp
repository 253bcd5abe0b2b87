#pragma once

#include <string>
#include <string_view>

namespace usher::apiclient {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// Whether the text can go anywhere in a request's head as it is.
bool is_visible_ascii(std::string_view text);

/// The token without the blanks round it. Throws an input_error, which does not show it.
std::string clean_token(std::string_view text);
/// A line of a request's head. Throws an input_error if the value would not stay on that line.
std::string header(std::string_view name, std::string_view value);
/// The value of an Authorization or Proxy-Authorization header.
std::string basic_authorization(const std::string& user, const std::string& password);

} // namespace usher::apiclient
