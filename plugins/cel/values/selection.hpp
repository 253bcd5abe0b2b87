#pragma once

#include "usher/plugins/cel/meter.hpp"
#include "usher/plugins/cel/values/value.hpp"

namespace usher::cel {

/// A list's item or a map's value. Nothing if there is none, or if the container is neither a list nor a map.
/// Throws an evaluation_error if the key can never select anything.
std::optional<value> select_if_present(meter& account, const value& container, const value& key);

/// The same, but absence is an evaluation_error too.
value select(meter& account, const value& container, const value& key);

} // namespace usher::cel
