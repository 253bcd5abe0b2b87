#pragma once

#include "usher/apiclient/http/http.hpp"

/// The requests for the ConfigMap of moves. Each names the object in its path, so that a role can grant them
/// for that one alone.
namespace usher::apiclient {

request request_to_read(const model::read_moves& what);
request request_to_store(const model::store_moves& what);

/// Adds the ConfigMap in `body` to an answer that succeeded. If that is no ConfigMap, the outcome is unknown.
model::write_result with_moves(model::write_result answer, std::string_view body);

} // namespace usher::apiclient
