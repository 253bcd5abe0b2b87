#pragma once

#include "usher/model/logger.hpp"

namespace usher::cli {

/// Writes one line a message to standard error: as klog does, or as a JSON object. If `is_split`, lines
/// that are neither warnings nor errors go to standard output.
model::logger make_logger(int verbosity, bool as_json, bool is_split);

/// Replaces control characters with escapes, so that text from outside stays on its line.
std::string printable(std::string_view text);

} // namespace usher::cli
