#pragma once

#include "usher/apiclient/http.hpp"

namespace usher::apiclient {

/// The request that carries out a write. `host` names this machine in Events.
request request_for(const model::write& what, std::string_view host);

} // namespace usher::apiclient
