#pragma once

#include "usher/explain/causes/explanation.hpp"
#include "usher/explain/causes/redactor.hpp"

namespace usher::explain {

/// Whether an outside plugin or an extender may have a word in the explanation.
bool has_outside_texts(const explanation& what);

/// The last step of an explanation for one namespace. Obstacles and remedies have been worded for their
/// reader as they were found. This takes out what the scheduling cycle has left, and what only the search for
/// remedies has needed, so that no way of printing the rest can show another namespace.
void hide_other_namespaces(explanation& what, redactor& words);

} // namespace usher::explain
