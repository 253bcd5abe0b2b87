#pragma once

#include "usher/model/base/logger.hpp"
#include "usher/model/base/printable.hpp"

namespace usher::cli {

/// Writes one line a message to standard error: as klog does, or as a JSON object. If `is_split`, lines
/// that are neither warnings nor errors go to standard output.
model::logger make_logger(int verbosity, bool as_json, bool is_split);

/// For a command that a person waits for: as kubectl writes, with no time or process id.
model::logger make_plain_logger();

using model::printable;

} // namespace usher::cli
