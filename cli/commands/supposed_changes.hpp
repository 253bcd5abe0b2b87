#pragma once

#include "usher/cli/commands/tool_input.hpp"

/// The what-if flags. Both of these throw an input_error.
namespace usher::cli {

/// For what needs no cluster to be found wrong.
void check_what_if_flags(const options& given);

/// Looks up the nodes that they name.
void add_supposed_changes(const options& given, tool_input& into);

} // namespace usher::cli
