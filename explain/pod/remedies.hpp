#pragma once

#include "usher/explain/pod/explanation.hpp"
#include "usher/explain/pod/redactor.hpp"

namespace usher::explain {

/// Takes the nodes that come closest, and tries to remove what is in the way there: once by changing the pod,
/// once by changing the cluster, and once with a new node like it. Each change is made in the sandbox and
/// judged by the plugins, so nothing is proposed that does not work. It may miss a smaller change that would.
std::vector<remedy> find_remedies(const explanation& pending, sandbox& cluster, redactor& words);

} // namespace usher::explain
