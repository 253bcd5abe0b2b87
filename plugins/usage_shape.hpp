#pragma once

#include "usher/model/formats/field.hpp"
#include "usher/plugins/framework/node_points.hpp"

#include <array>

namespace usher::plugins {

/// The points for each percentage of use.
using usage_shape = std::array<points, max_points + 1>;

/// From a list of `{utilization, score}`, whose corners are joined by straight lines. Throws an input_error.
usage_shape read_shape(const model::field& list);

} // namespace usher::plugins
