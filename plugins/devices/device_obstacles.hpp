#pragma once

#include "usher/plugins/framework/obstacle.hpp"

namespace usher::plugins {

/// DynamicResources' numbers for `explain`. The subject's note is a `claim_plan`.
obstacles describe_devices(const subject& who, const node_info& node, const verdict& answer);

} // namespace usher::plugins
