#pragma once

#include "usher/model/decode.hpp"

/// Each of these fills in the parts that `kept` asks for, once the rest has been decoded.
namespace usher::model {

void decode_extras(const field& source, const extras& kept, pod& into);
void decode_extras(const field& source, const extras& kept, node& into);
void decode_extras(const field& source, const extras& kept, object& into);

} // namespace usher::model
