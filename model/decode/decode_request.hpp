#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

/// Fills in `uses` and `scored_request` from a Pod object, and reads nothing that they do not depend on.
/// Returns the requests that devices may serve.
std::vector<extended_request> decode_request(const field& object, const decode_options& options,
                                             pod_spec& into);
resource_list decode_limits(const field& spec, const decode_options& options);

} // namespace usher::model
