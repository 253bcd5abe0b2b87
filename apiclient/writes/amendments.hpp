#pragma once

#include "usher/apiclient/http/http.hpp"

/// The requests that change volumes and claims. Each is a patch, so that it leaves alone every field that it
/// does not name, and each fails with 409 unless the object still has the version that it was made for.
namespace usher::apiclient {

request request_to_amend(const model::amend_object& what);
request request_to_read(const model::object_key& key);
/// The two steps of that write, in this order. No other claim ever has its name, so they name no version.
request request_to_unprotect(const model::delete_extended_claim& what);
request request_to_delete(const model::delete_extended_claim& what);

/// Adds the object in `body` to an answer that succeeded. If that is not even JSON, the outcome is unknown.
model::write_result with_object(model::write_result answer, std::string_view body, model::resource kind);

} // namespace usher::apiclient
