#pragma once

#include "usher/explain/causes/explanation.hpp"
#include "usher/explain/causes/redactor.hpp"

namespace usher::explain {

/// Adds to `general` what keeps the pod of the explanation's attempt off every node, and fills in `causes`.
void find_causes(explanation& into, const plugins::node_table& nodes, redactor& words);

/// How far a node with these obstacles is from fitting.
double gap_of(const plugins::obstacles& found);

} // namespace usher::explain
