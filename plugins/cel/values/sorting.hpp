#pragma once

#include "usher/plugins/cel/meter.hpp"
#include "usher/plugins/cel/values/value.hpp"

namespace usher::cel {

/// The items in the order of their keys, of which there is one each. Ties keep their order. Throws an
/// evaluation_error unless the keys are of one type, which has an order.
list sorted_by(meter& account, const list& items, const list& keys);

} // namespace usher::cel
