#pragma once

#include "usher/apiclient/http/http.hpp"

namespace usher::apiclient {

/// The request that carries out a write. `host` names this machine in Events.
request request_for(const model::write& what, std::string_view host);

/// The result of a `confirm_unbound`, from the answer to its request and the body of that.
model::write_result check_unbound(model::write_result answer, std::string_view pod);

} // namespace usher::apiclient
