#pragma once

#include "usher/apiclient/client.hpp"

namespace usher::apiclient {

using write_handler = std::function<void(model::write_result)>;

/// Carries out a write, and calls `on_result` on the client's thread. `host` names this machine in Events.
void send_write(client& server, const model::write& what, std::string_view host, write_handler on_result);

} // namespace usher::apiclient
