#pragma once

#include "usher/plugins/cel/values/value.hpp"

namespace usher::cel {

/// What `string()` gives, and the name of null or of a type. Nothing for the other kinds. Throws an
/// evaluation_error for bytes that are not UTF-8.
std::optional<std::string> text_of(const value& item);

/// For an error message: the value's text, or failing that its type.
std::string describe(const value& item);

} // namespace usher::cel
