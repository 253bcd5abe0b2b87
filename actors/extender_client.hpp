#pragma once

#include "usher/model/base/logger.hpp"
#include "usher/plugins/extenders/extender.hpp"

namespace usher::actors {

/// A line over HTTP or HTTPS, with a thread of its own that lasts as long as any copy of the line does. No
/// request is repeated. Throws an input_error if the URL, a certificate or the key is unusable.
plugins::extender_client open_extender_client(const plugins::extender_config& config,
                                              const model::logger& log);

} // namespace usher::actors
