#pragma once

#include "usher/explain/causes/explanation.hpp"

namespace usher::explain {

/// Leaves the cluster as it was. Throws an input_error if there is no such node, or if the pod is not in the
/// visible namespace.
explanation explain(const request& asked, const plugins::profiles_ptr& profiles, sandbox& cluster,
                    const model::logger& log = {});

} // namespace usher::explain
