#pragma once

#include "usher/cli/daemon/config_source.hpp"

namespace usher::cli {

/// The life of the scheduler's process: it connects, starts the actors, passes signals and new configurations
/// on to them, and ends them. Returns an exit status, or throws an input_error.
int serve(const options& given, config_source& source, const model::logger& log);

} // namespace usher::cli
