#pragma once

#include "usher/model/decode.hpp"

namespace usher::model {

/// Fills in the spread constraints, the affinity terms and the controller. The labels must be there already.
void decode_relations(const field& object, const decode_options& options, pod& into);

} // namespace usher::model
