#pragma once

#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

/// NodeResourcesFit's numbers for `explain`: an obstacle for each resource that the verdict names.
obstacles describe_shortfalls(const subject& who, const node_info& node, const verdict& answer);

} // namespace usher::plugins
