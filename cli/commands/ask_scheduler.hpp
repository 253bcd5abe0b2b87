#pragma once

#include "usher/cli/flags/options.hpp"
#include "usher/model/base/logger.hpp"

namespace usher::cli {

/// `usher explain` for any user. It asks the running scheduler, through the API server, if --from-scheduler
/// is given or the user may not list the nodes and pods. Returns an exit status, or throws an input_error.
int explain_or_ask_scheduler(const options& given, const model::logger& log);

} // namespace usher::cli
