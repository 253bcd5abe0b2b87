#pragma once

#include "usher/plugins/cel/device_facts.hpp"
#include "usher/plugins/cel/values/value.hpp"

namespace usher::cel {

bool is_device_field(std::string_view name, dialect spoken);

/// The variable `device`. Throws an evaluation_error if a version or a quantity is malformed, whether or not
/// the expression would read it.
value device_value(const device_facts& device);

} // namespace usher::cel
