#pragma once

#include "usher/actors/https/explain_api.hpp"
#include "usher/messages/internal/snapshot.hpp"

namespace usher::actors {

/// /decisions: how the latest attempts have ended, newest first. With a pod, only those of that pod, and its
/// kept decision however many others have followed.
http_response decisions_page(const messages::snapshot& seen, const std::optional<explain_api::pod_name>& pod);

} // namespace usher::actors
