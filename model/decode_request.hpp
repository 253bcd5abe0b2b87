#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

/// Fills in `uses` and `scored_request` from a Pod object, and reads nothing that they do not depend on.
/// Returns the requests that devices may serve.
std::vector<extended_request> decode_request(const field& object, const pod_rules& rules, pod_spec& into);
resources decode_limits(const field& spec, const pod_rules& rules);

} // namespace usher::model
