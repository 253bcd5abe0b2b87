#pragma once

#include "usher/plugins/cel/device_facts.hpp"
#include "usher/plugins/cel/syntax/node.hpp"

namespace usher::cel {

/// Gives every name in a parsed tree its meaning: a variable's slot, a type, a macro or a function's
/// overloads. Also builds constant lists, maps and regular expressions. `device` gets slot 0.
///
/// Throws a source_error for the first name that means nothing. Types are not checked.
void resolve(node& root, dialect spoken);

} // namespace usher::cel
