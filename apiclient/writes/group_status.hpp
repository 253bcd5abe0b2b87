#pragma once

#include "usher/model/write.hpp"

namespace usher::apiclient {

/// Sets the status of this version of a PodGroup of any API, and leaves the rest of it alone.
model::api_call call_to_set_status(const model::object& group, const model::group_status& status,
                                   model::timestamp when);

} // namespace usher::apiclient
