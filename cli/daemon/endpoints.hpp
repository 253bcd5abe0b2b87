#pragma once

#include "usher/actors/admin/admin_actor.hpp"
#include "usher/cli/daemon/signal_waiter.hpp"
#include "usher/cli/flags/options.hpp"

namespace usher::cli {

/// Takes the HTTPS port, and makes the clients that check its callers. Nothing if the port is 0.
/// With no `scheduling` client, as in a worker, no other is made unless a flag asks for it.
/// Throws an input_error.
std::optional<actors::admin_parts> open_endpoints(const options& given,
                                                  std::shared_ptr<apiclient::client> scheduling,
                                                  const signal_waiter& bell, const model::logger& log);

/// The version, and the present time as that of the start.
model::readings measure_at_start();

} // namespace usher::cli
