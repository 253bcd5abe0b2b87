#pragma once

#include "usher/explain/causes/explanation.hpp"
#include "usher/explain/causes/redactor.hpp"

namespace usher::explain {

/// Adds up to three remedies, and a note for each guess at something mistyped. One that corrects a slip comes
/// first, and the others follow by cost. One adds a node, if that is enough. Each has been carried out in the
/// sandbox, where the pod and all that are moved have got nodes and no other pod was left worse off. A
/// smaller one may be missed.
void find_remedies(explanation& pending, const plugins::profile_set& profiles, sandbox& cluster,
                   redactor& words);

} // namespace usher::explain
