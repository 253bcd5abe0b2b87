#pragma once

#include "usher/apiclient/http/http.hpp"
#include "usher/test/support/surroundings/api_request.hpp"
#include "usher/test/support/surroundings/object_store.hpp"

namespace usher::test {

/// A whole answer with a Status in it.
apiclient::response status_answer(int code, std::string_view message);

/// Carries out a request for one object, with an API server's preconditions. It makes at most one revision.
/// A pod that is deleted stays, as terminating, until its kubelet removes it. Events are not kept.
apiclient::response apply_to_object(object_store& store, const api_request& request);

} // namespace usher::test
