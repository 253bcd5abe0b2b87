#pragma once

#include "usher/apiclient/http/http.hpp"

namespace usher::apiclient {

/// For the objects that are created or deleted. A patch is always JSON.
enum class body_format : std::uint8_t { json, protobuf };

/// The request that carries out a write. `host` names this machine in Events.
request request_for(const model::write& what, std::string_view host, body_format format = body_format::json);

/// Sets `lastProbeTime` in the `PodScheduled` condition of this version of a pending pod. That means nothing,
/// but gives the watch of pods a change to report.
request request_to_touch(const model::pod& pod, model::timestamp when);

/// The result of a `confirm_unbound`, from the answer to its request and the body of that.
model::write_result check_unbound(model::write_result answer, std::string_view pod);

} // namespace usher::apiclient
