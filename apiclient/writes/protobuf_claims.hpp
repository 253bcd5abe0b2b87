#pragma once

#include "usher/apiclient/http/http.hpp"

/// The way round for a ResourceClaim that cannot be written as JSON.
///
/// An API server keeps a driver's opaque parameters byte for byte, and forbids changing them. Every patch,
/// like every JSON that it sends, passes them through an encoder. So if they were stored with so much as a
/// space in them, it refuses any patch as a change to an immutable field. Only protobuf carries them intact.
namespace usher::apiclient {

/// Whether that is why the patch was refused.
bool needs_protobuf(const model::amend_object& what, const model::write_result& refusal);

request request_for_protobuf(const model::amend_object& what);

/// The PUT that does what the patch would have done, from the answer to that request. It leaves all other
/// bytes as they are. Throws an input_error if the answer is malformed.
request request_to_replace(const model::amend_object& what, std::string_view answer);

} // namespace usher::apiclient
