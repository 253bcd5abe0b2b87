#pragma once

#include "usher/actors/https/explain_api.hpp"
#include "usher/explain/sandbox/sandbox.hpp"
#include "usher/messages/internal/snapshot.hpp"

namespace usher::actors {

/// Whether the caller is to learn nothing of other namespaces than the pod's.
bool sees_one_namespace(const http_request& request);

/// For /explain and for the `explain_api`: how the pod fares now, and what was decided if it has a node. The
/// snapshot has to have profiles. It fills `box` from the snapshot if that is empty, and throws what
/// `explain` throws.
http_response explain_page(const http_request& request, const std::optional<explain_api::pod_name>& named,
                           const messages::snapshot& seen, std::optional<explain::sandbox>& box);

} // namespace usher::actors
