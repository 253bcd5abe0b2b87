#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/extenders/extender.hpp"

#include <boost/json/fwd.hpp>

namespace usher::config {

/// From a configuration's `extenders`. Throws an input_error.
std::vector<plugins::extender_config> decode_extenders(const model::field& list);

enum class secrets : std::uint8_t { shown, hidden };

boost::json::array format_extenders(std::span<const plugins::extender_config> extenders, secrets keys);

/// A Policy's `extenders` in today's spelling. There keys match in any case, and a time-out is in
/// nanoseconds.
boost::json::array respell_extenders(const model::field& list);

} // namespace usher::config
