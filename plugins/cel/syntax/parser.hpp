#pragma once

#include "usher/plugins/cel/syntax/node.hpp"

namespace usher::cel {

/// Knows the grammar and no names. Throws a source_error, also if the text is too long or nests too deeply.
node parse(std::string_view source);

} // namespace usher::cel
