#pragma once

#include "usher/plugins/cel/syntax/node.hpp"

namespace usher::cel {

/// Runs a resolved tree, which it does not change. Throws an evaluation_error or a limit_error.
value evaluate(const node& root, value device);

} // namespace usher::cel
